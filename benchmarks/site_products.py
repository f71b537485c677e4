"""A pass of Pythia-14M over 40 texts in the site's Python, against the same pass with NumPy's own products.

python benchmarks/site_products.py [SITE [EARLIER]] measures a site that is already built, and also sets it against one
that release 1.2 built.
"""

import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from timing import report

from relulab.site.building import build_site

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from browser import ROOT, chromium, hosting, in_the_sites_python, open_page, settled

ROUNDS = 3
AN_EXERCISE = "circles/?lesson=backpropagation&lesson_step=4"
PASSES = ("the layers alone", "with the last place's logits", "with every place's logits")
TIMING = """
import time, numpy as np
from relulab.PACKAGE import loading, transformer

model = loading.opened.on(loading.PYTHIA).result()
names = "Mary John Tom Anna Paul Kate Mark Lucy".split()
pairs = [(one, other) for one in names for other in names if one != other][:40]
ids = np.concatenate([model.ids(f"When {a} and {b} went to the store, {b} gave a drink to") for a, b in pairs])
result = []
for places in (slice(0), slice(-1, None), slice(None)):
    start = time.perf_counter()
    stream = transformer.forward(model.transformer, ids)[-1].stream[:, places]
    for some in np.split(stream, 4 if stream.shape[1] > 1 else 1) if stream.size else ():  # or einsum's count overflows
        transformer.logits(model.transformer, some)
    result.append(time.perf_counter() - start)
"""
# einsum is NumPy's quickest way there, since the summed axis is contiguous in both arrays.
WITH_NUMPY = """
import numpy as np
from relulab.nets import parts

parts.product = lambda rows, weights: np.einsum("ri,oi->ro", rows, weights.T)
"""


def main(site: Path, earlier: Path | None = None) -> None:
    ours = TIMING.replace("PACKAGE", "nets")
    sides = {"ours": (site, ours), "NumPy's products": (site, WITH_NUMPY + ours)}
    if earlier:
        sides["release 1.2"] = (earlier, TIMING.replace("PACKAGE", "attention"))
    with chromium() as browser, ExitStack() as servers:

        def opened(folder: Path) -> Any:
            address = servers.enter_context(hosting(folder.resolve())).address
            return settled(open_page(browser, address + AN_EXERCISE, "#view"))

        pages = {name: opened(folder) for name, (folder, _) in sides.items()}
        # They take turns, and the quickest round counts, since a browser cannot tell its own processor time.
        rounds = [{name: in_the_sites_python(pages[name], sides[name][1]) for name in sides} for _ in range(ROUNDS)]
    for at, kind in enumerate(PASSES):
        seconds, *others = (min(each[name][at] for each in rounds) for name in sides)
        for name, against in zip(list(sides)[1:], others, strict=True):
            report(f"{kind}, against {name}", seconds, against)


if __name__ == "__main__":
    if sys.argv[1:]:
        main(*map(Path, sys.argv[1:]))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            build_site(ROOT, Path(scratch) / "site")
            main(Path(scratch) / "site")
