"""Whole commands, each in a new process: time and peak memory. Linux or macOS."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from timing import report

from relulab import corpus

ROOT = Path(__file__).resolve().parents[1]
REPEATS = 5
MEGABYTE = 2**20 if sys.platform == "darwin" else 2**10  # of ru_maxrss


def measure(arguments: list[object]) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, *map(str, arguments)], cwd=folder, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, arguments
        return time.perf_counter() - start, usage.ru_maxrss / MEGABYTE


def write_corpus(path: Path, copies: int) -> Path:
    """Each copy gets a word of its own, so that none is a duplicate."""
    lines = corpus.bundled().decode().removesuffix("\n").split("\n")
    path.write_bytes("".join(f"{line} copy{copy}\n" for copy in range(copies) for line in lines).encode())
    return path


def main() -> None:
    train = [ROOT / "train_sms.py", "--offline"]
    with tempfile.TemporaryDirectory() as folder:
        commands = {
            "torch": ["-c", "import torch"],
            "verify": ["-m", "relulab", "verify", ROOT],
            "explain": ["-m", "relulab", "explain", "Claim your prize", "--run", ROOT],
            "plain": [ROOT / "benchmarks" / "plain_script.py"],
            "default": train,
            "census": [*train, "--sweep", 10_000],
            "full": [*train, "--preset", "full"],
        }
        slow_commands = {
            "largest sweep": [*train, "--top-words", 47, "--sweep", 121_000, "--epochs", 1],
            "one copy": [*train, "--data", write_corpus(Path(folder, "one.tsv"), 1)],
            "ten copies": [*train, "--data", write_corpus(Path(folder, "ten.tsv"), 10)],
        }
        rounds = [{name: measure(command) for name, command in commands.items()} for _ in range(REPEATS)]
        rounds += [{name: measure(command) for name, command in slow_commands.items()} for _ in range(2)]
    seconds, memory = (
        {name: median(each[name][part] for each in rounds if name in each) for name in commands | slow_commands}
        for part in (0, 1)
    )

    for name in ("verify", "explain"):
        report(f"{name} / importing torch", seconds[name], seconds["torch"])
    report("default command / plain one-seed script", seconds["default"], seconds["plain"])
    report("--sweep 10000 / plain one-seed script", seconds["census"], seconds["plain"])
    report("--preset full / default command", seconds["full"], seconds["default"])
    report("ten times the corpus / the corpus", seconds["ten copies"], seconds["one copy"])
    for name in ("torch", "census", "largest sweep", "one copy", "ten copies"):
        print(f"peak memory, {name}: {memory[name]:.0f} MB")


if __name__ == "__main__":
    main()
