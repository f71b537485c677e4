"""A heat map inside an SVG drawing, as a tiny PNG that the browser stretches. Thousands of squares would be slow."""

import base64
import struct
import zlib

import numpy as np
from numpy.typing import ArrayLike

_ORANGE, _BLUE = (232, 124, 30), (40, 140, 210)  # see-through, so they suit both themes
_SHADES = 30  # of each colour

_LEVELS = range(-_SHADES, _SHADES + 1)
_PALETTE = b"".join(bytes(_ORANGE if level > 0 else _BLUE) for level in _LEVELS)
_OPACITIES = {
    is_bold: bytes((255 if is_bold else 140) * abs(level) // _SHADES for level in _LEVELS) for is_bold in (False, True)
}


def heat_map(
    strengths: ArrayLike,
    width: float,
    height: float,
    corner: tuple[float, float] = (0, 0),
    is_smooth: bool = False,
    is_bold: bool = False,
) -> str:
    """(row, column) values, from the top, as an image that is orange at +1, clear at 0 and blue at −1.

    It is pale enough to write on, unless it `is_bold`.
    """
    indices = np.round(_SHADES * (1 + np.clip(strengths, -1, 1))).astype(np.uint8)
    rows, columns = indices.shape
    bits, with_palette, no_filter = 8, 3, b"\0"
    png = b"\x89PNG\r\n\x1a\n" + b"".join(
        [
            _chunk(b"IHDR", struct.pack(">IIBBxxx", columns, rows, bits, with_palette)),
            _chunk(b"PLTE", _PALETTE),
            _chunk(b"tRNS", _OPACITIES[is_bold]),
            _chunk(b"IDAT", zlib.compress(b"".join(no_filter + row.tobytes() for row in indices))),
            _chunk(b"IEND", b""),
        ]
    )
    return (
        f'<image x="{corner[0]}" y="{corner[1]}" width="{width:.1f}" height="{height:.1f}" preserveAspectRatio="none" '
        f'style="image-rendering:{"auto" if is_smooth else "pixelated"}" '
        f'href="data:image/png;base64,{base64.b64encode(png).decode()}"/>'
    )


def _chunk(kind: bytes, content: bytes) -> bytes:
    return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))
