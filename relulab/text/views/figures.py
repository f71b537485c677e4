"""What the clickable matplotlib figures share."""

from matplotlib.axes import Axes


def ring(axes: Axes, x: float, y: float) -> None:
    """Mark the chosen point, visibly on a light page and on a dark one."""
    for colour, width in (("white", 4.0), ("black", 1.8)):
        axes.plot(x, y, "o", markersize=12, markerfacecolor="none", markeredgecolor=colour, markeredgewidth=width)
