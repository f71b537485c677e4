"""Pythia-14M's circuit on a built site, from the click to the verdict, against the same search here on one thread.

Give it the folder that `relulab site` wrote. The browser's CPU time is that of all its processes, so it counts the
drawing of the progress too.
"""

import sys
import time
from pathlib import Path

import psutil
from threadpoolctl import threadpool_limits
from timing import report

from relulab.kit.tasks import finish
from relulab.language.behaviours import SHIPPED
from relulab.language.circuits import inputs, study
from relulab.language.circuits.record import Settings
from relulab.nets import loading

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from browser import chromium, hosting, open_page, settled


def browsers_seconds() -> float:
    processes = (each for each in psutil.Process().children(recursive=True) if "chrom" in each.name().lower())
    return sum(sum(each.cpu_times()[:2]) for each in processes)


def main(site: str) -> None:
    model = loading.load(loading.PYTHIA)
    with hosting(Path(site)) as host, chromium() as browser, threadpool_limits(1):
        # Pythia cannot do this one, so the page opens the model and then rests.
        page = settled(open_page(browser, f"{host.address}language/?topic=circuit&circuit=live&behaviour=ioi"))
        page.get_by_role("button", name="Fetch").click()
        page.get_by_text("cannot do this task").wait_for(timeout=300_000)
        for name in ("agreement", "copying"):
            start = time.perf_counter(), time.process_time()
            native = finish(study.find.begin(model, SHIPPED[name], Settings(), inputs.USUAL_PAIRS))
            clock, cpu = time.perf_counter() - start[0], time.process_time() - start[1]

            start = time.perf_counter(), browsers_seconds()
            page.get_by_label("Behaviour", exact=True).select_option(name)
            page.wait_for_url(lambda address: "ioi" not in address)
            settled(page, timeout=600_000)
            report(f"{name}, by the clock", time.perf_counter() - start[0], clock)
            report(f"{name}, in CPU time", browsers_seconds() - start[1], cpu)
            print(f"Here it has {len(native.edges)} edges. There: {page.locator('#verdict').inner_text()}")
            page.get_by_label("Behaviour", exact=True).select_option("ioi")
            page.get_by_text("cannot do this task").wait_for(timeout=300_000)


if __name__ == "__main__":
    main(*sys.argv[1:])
