"""A circuit finder for a small model, whose parts all read one stream and add to it."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from relulab.course.trying import Case, Exercise, Function, drawn
from relulab.nets.parts import Array


def outputs_of(weights: Array, embedding: Array) -> Array:
    """Return what each writer adds, (writer, stream).

    Writer 0 is the embedding. Writer i + 1 is part i.
    """
    outputs = [embedding]
    for matrix in weights:
        outputs.append(np.maximum(matrix @ sum(outputs), 0))
    return np.array(outputs)


def patch_part(weights: Array, direction: Array, clean: Array, corrupted: Array, part: int) -> float:
    """Return the corrupted run's logit difference, with
    one part's output taken from the clean run.

    weights:          (part, stream, stream)
    direction:        (stream,)
    clean, corrupted: (stream,), the two embeddings
    """
    from_clean = outputs_of(weights, clean)
    stream = corrupted
    for number, matrix in enumerate(weights):
        output = np.maximum(matrix @ stream, 0)
        if number == part:
            output = from_clean[number + 1]
        stream = stream + output
    return direction @ stream


def edge_score(clean_output: Array, corrupted_output: Array, gradient: Array) -> float:
    """Return an edge's score, as one number.

    clean_output, corrupted_output: (place, stream)
    gradient: (place, stream), at the reader's input
    """
    return np.sum((clean_output - corrupted_output) * gradient)


def run_circuit(weights: Array, direction: Array, clean: Array, corrupted: Array, circuit: Array) -> float:
    """Return the circuit's logit difference.

    circuit: (reader, writer), 1 for an edge that is in.
    Reader i is part i, and reads the writers 0 to i.
    The last reader is the logits.
    """
    usual = outputs_of(weights, corrupted)
    now = [clean]
    for reader, row in enumerate(circuit):
        stream = 0
        for writer in range(reader + 1):
            stream = stream + (now[writer] if row[writer] else usual[writer])
        if reader < len(weights):
            now.append(np.maximum(weights[reader] @ stream, 0))
    return direction @ stream


def faithfulness(circuit: Array, clean: Array, corrupted: Array) -> float:
    """Return the share of the gap that a circuit gives.

    Each is (pair,): a logit difference for each pair.
    """
    gap = clean.mean() - corrupted.mean()
    return (circuit.mean() - corrupted.mean()) / gap


def prune_circuit(weights: Array, direction: Array, clean: Array, corrupted: Array, allowed: float) -> Array:
    """Return a smaller circuit, (reader, writer).

    allowed: how far its logit difference may be from
             the whole model's
    """
    circuit = np.tri(len(weights) + 1)
    whole = run_circuit(weights, direction, clean, corrupted, circuit)
    for reader in reversed(range(len(circuit))):
        for writer in range(reader + 1):
            circuit[reader, writer] = 0
            found = run_circuit(weights, direction, clean, corrupted, circuit)
            if abs(found - whole) > allowed:
                circuit[reader, writer] = 1
    return circuit


def _small_model(parts: int, seed: int) -> list[Array]:
    return drawn((parts, 2, 2), (2,), (2,), (2,), seed=seed)


def _patch_cases() -> Iterator[Case]:
    for seed, (parts, part) in enumerate(((1, 0), (2, 1), (2, 0), (3, 0), (3, 1), (3, 0))):
        yield *_small_model(parts, seed), part


def _score_cases() -> Iterator[Case]:
    for seed, shape in enumerate(((1, 2), (2, 2), (3, 4))):
        yield tuple(drawn(shape, shape, shape, seed=seed))


def _circuit_cases() -> Iterator[Case]:
    yield *_small_model(1, 0), np.tri(2)
    yield *_small_model(1, 0), np.zeros((2, 2))
    for seed, parts in enumerate((1, 2, 2, 3, 3, 3)):
        yield (
            *_small_model(parts, seed),
            np.tri(parts + 1) * (np.random.RandomState(seed).rand(parts + 1, parts + 1) < 0.7),
        )


def _faithfulness_cases() -> Iterator[Case]:
    yield np.array([1.0]), np.array([3.0]), np.array([-1.0])
    yield np.array([2.0, 0.0]), np.array([4.0, 1.0]), np.array([-4.0, 0.0])
    yield np.array([5.0, 3.0, 4.0]), np.array([3.0, 2.0, 4.0]), np.array([-2.0, -3.0, 0.5])


def _pruning_cases() -> Iterator[Case]:
    for seed, (parts, allowed) in enumerate(((1, 0.1), (2, 0.6), (2, 3.1), (3, 2.1), (3, 6.1), (4, 9.1))):
        yield *_small_model(parts, seed), allowed


def _named(name: str) -> Callable[[Function], dict[str, Any]]:
    return lambda function: {"function": lambda _scene, asked, default: function if asked == name else default}


def _patched_too_late(weights: Array, direction: Array, clean: Array, corrupted: Array, part: int) -> float:
    outputs = outputs_of(weights, corrupted)
    outputs[part + 1] = outputs_of(weights, clean)[part + 1]
    return direction @ outputs.sum(axis=0)


def _with_clean_outputs(weights: Array, direction: Array, clean: Array, corrupted: Array, circuit: Array) -> float:
    outputs: Array = np.where(circuit[-1][:, None], outputs_of(weights, clean), outputs_of(weights, corrupted))
    return direction @ outputs.sum(axis=0)


def _with_zeros(weights: Array, direction: Array, clean: Array, corrupted: Array, circuit: Array) -> float:
    return run_circuit(weights, direction, clean, 0 * corrupted, circuit)


def _each_edge_alone(weights: Array, direction: Array, clean: Array, corrupted: Array, allowed: float) -> Array:
    whole, kept = np.tri(len(weights) + 1), np.tri(len(weights) + 1)
    for edge in zip(*np.nonzero(whole), strict=True):
        without = whole.copy()
        without[edge] = 0
        one, other = (run_circuit(weights, direction, clean, corrupted, each) for each in (whole, without))
        kept[edge] = abs(one - other) > allowed
    return kept


EXERCISES = (
    Exercise(
        patch_part,
        _patch_cases,
        {
            _patched_too_late: "The later parts must read the patched stream, so they have to run again.",
            lambda weights, direction, clean, corrupted, part: patch_part(weights, direction, corrupted, clean, part): (
                "That is the other way round. Run the corrupted embedding, and take one output from the clean run."
            ),
        },
        given=(outputs_of,),
    ),
    Exercise(
        edge_score,
        _score_cases,
        {
            lambda clean, corrupted, slope: np.sum(clean * slope): "Only the change counts. Take the corrupted away.",
            lambda clean, corrupted, slope: np.sum((corrupted - clean) * slope): "Take the corrupted from the clean.",
            lambda clean, corrupted, slope: np.mean((clean - corrupted) * slope): "Add up. Do not take the mean.",
        },
        _named("edge_score"),
        "The last line beside the diagram now comes from it. Cut another edge.",
    ),
    Exercise(
        run_circuit,
        _circuit_cases,
        {
            _with_clean_outputs: "An edge carries what its writer gives now, which depends on that writer's own edges.",
            _with_zeros: "An edge that is out does not carry zero, but its writer's output on the corrupted run.",
        },
        given=(outputs_of,),
    ),
    Exercise(
        faithfulness,
        _faithfulness_cases,
        {
            lambda circuit, clean, corrupted: circuit.mean() / clean.mean(): "Measure both from the corrupted mean.",
            lambda circuit, clean, corrupted: np.mean((circuit - corrupted) / (clean - corrupted)): (
                "Take the means first, and then divide. Otherwise one pair with a tiny gap could decide the result."
            ),
        },
        _named("faithfulness"),
        "The points of the curve now come from it.",
    ),
    Exercise(
        prune_circuit,
        _pruning_cases,
        {_each_edge_alone: "An edge that was dropped must stay out while you try the next, or the losses add up."},
        given=(outputs_of, run_circuit),
    ),
)
