"""Finding circuits: scoring GPT-2's edges against two baselines, the whole command, and its memory.

Every job is a new process on one thread, and times are CPU time, so that a busy machine treats both sides alike.
auto-circuit needs an environment of its own:
    pip install auto-circuit "transformer-lens<3" "transformers<5" "pyarrow<22"
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import report

from relulab.language.behaviours import SHIPPED
from relulab.language.circuits import record
from relulab.language.circuits.evidence import evidence_of
from relulab.language.circuits.published import ROLE_OF
from relulab.nets import loading

GPT2, SMOL = "openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"
BASELINES = Path(__file__).with_name("circuit_baselines.py")
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
OUR_SCORING = f"""
import json, resource, sys, time
from relulab.kit.tasks import finish
from relulab.language.circuits.batches import Batches
from relulab.language.circuits.scoring import edge_scores, graph_of
from relulab.nets import loading, pairs
model = loading.load("{GPT2}")
start = time.process_time()
scores = finish(edge_scores(Batches(model.transformer, finish(pairs.pairs_of(model, json.load(open(sys.argv[1])))))))
seconds, graph = time.process_time() - start, graph_of(model.transformer)
named = {{">".join(graph.names(edge)): scores[edge] for edge in graph.all_edges}}
print(json.dumps([seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3, named]))
"""


def scored(*command: object) -> tuple[float, float, dict[str, float]]:
    """Seconds without loading the model, peak megabytes, and the scores."""
    done = subprocess.run(list(map(str, command)), env=os.environ | ONE_THREAD, capture_output=True, check=True)
    seconds, megabytes, scores = json.loads(done.stdout.splitlines()[-1])
    return seconds, megabytes, scores


def whole_command(folder: Path, *arguments: str) -> tuple[float, float]:
    """Seconds from the start of the process, and peak megabytes."""
    command = [sys.executable, "-m", "relulab", "circuit", *arguments, "--output", str(folder)]
    process = subprocess.Popen(command, env=os.environ | ONE_THREAD, stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit("The command failed.")
    found, seconds, megabytes = record.read(folder), used.ru_utime + used.ru_stime, used.ru_maxrss / 1e3
    evidence = evidence_of(found)
    print(
        f"relulab circuit {' '.join(arguments)}: {seconds:.1f} s, {megabytes:,.0f} MB, {len(found.edges)} edges, "
        f"faithfulness {evidence.faithfulness.value:.2f} ({evidence.by_score_alone.value:.2f} by score alone), "
        f"{evidence.verdict}",
        flush=True,
    )
    return seconds, megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--auto-circuit", metavar="PYTHON", help="the Python of an environment that has it")
    parser.add_argument("--long", action="store_true", help="also GPT-2 with 800 pairs")
    options = parser.parse_args()
    for name in (loading.PYTHIA, GPT2, SMOL):
        loading.files_of(name, may_download=True)

    with tempfile.TemporaryDirectory() as temporary:
        (pairs := Path(temporary, "pairs.json")).write_text(json.dumps(SHIPPED["ioi"].pairs(40)))
        folder, gpt2 = Path(temporary, "circuit"), ("ioi", "--model", GPT2, "--edges", "200")
        seconds, megabytes, scores = scored(sys.executable, "-c", OUR_SCORING, pairs)
        command_seconds, command_megabytes = whole_command(folder, *gpt2)
        heads = {edge.source for edge in record.read(folder).edges} & ROLE_OF.keys()
        print(f"It holds {len(heads)} of Wang et al.'s {len(ROLE_OF)} heads.")
        for name, python in (("hooks", sys.executable), ("auto-circuit", options.auto_circuit)):
            if python:
                their_seconds, their_megabytes, theirs = scored(python, BASELINES, name, pairs, 10)
                print(f"Against {name}, which takes {their_megabytes:,.0f} MB for our {megabytes:,.0f} MB:")
                report("scoring every edge on 40 pairs", seconds, their_seconds)
                report("the whole command on 80 pairs, against its scoring alone", command_seconds, their_seconds)
                if theirs:
                    print(
                        f"The scores differ by at most {max(abs(scores[edge] - theirs[edge]) for edge in scores):.1e}"
                    )

        whole_command(folder, "agreement", "--model", SMOL)
        few, many = (whole_command(folder, "copying", "--pairs", count)[1] for count in ("80", "800"))
        print(f"Ten times the pairs take {many / few:.2f}x the memory in Pythia-14M.")
        if options.long:
            print(f"In GPT-2 they take {whole_command(folder, *gpt2, '--pairs', '800')[1] / command_megabytes:.2f}x.")


if __name__ == "__main__":
    main()
