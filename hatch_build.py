"""Put the notebooks, the lessons and the shipped run in the wheel, without a second copy in git."""

import runpy
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

LABS = runpy.run_path(str(Path(__file__).parent / "relulab" / "labs.py"))["LABS"]  # relulab is not installed yet
SHIPPED = (
    *(lab.notebook for lab in LABS),
    *(f"lessons/{path.name}" for path in sorted(Path(__file__).with_name("lessons").glob("*.md"))),
    "example-results.json",
    "interpretability-results.json",
    "interpretability-results-activations.json",
)


class ShipLabs(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # An editable install reads the checkout. Copies would leave a second `relulab` in site-packages.
        if version != "editable":
            # Inside the package, because Jupyter owns the top-level name `notebook`.
            build_data["force_include"] |= {name: f"relulab/shipped/{name}" for name in SHIPPED}
