"""Timing things against each other in one run."""

import time
from collections.abc import Callable
from statistics import median


def alternately(*jobs: Callable[[], object], repeats: int) -> list[float]:
    """Each job's median seconds. They take turns, so that a busy moment slows them all."""
    seconds: list[list[float]] = [[] for _ in jobs]
    for _ in range(repeats):
        for job, times in zip(jobs, seconds, strict=True):
            start = time.perf_counter()
            job()
            times.append(time.perf_counter() - start)
    return [median(times) for times in seconds]


def report(name: str, seconds: float, against: float) -> None:
    """Our time over the baseline's, so lower is always better."""
    print(f"{name:<62}{seconds / against:>#10.3g}x  ({seconds:,.2f} s against {against:,.2f} s)", flush=True)
