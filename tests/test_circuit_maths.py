"""The quick passes for edges, against the plain pass and against a longhand one that torch differentiates."""

from functools import cache

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from relulab.kit.tasks import finish
from relulab.language.circuits import batches
from relulab.language.circuits.batches import Batches
from relulab.language.circuits.graph import Graph, part_named
from relulab.language.circuits.running import all_but, leads_and_slopes, leads_of
from relulab.language.circuits.scoring import edge_scores, graph_of
from relulab.language.circuits.search import search
from relulab.nets import parts
from relulab.nets.pairs import Pair
from relulab.nets.parts import Linear, Mlp, Norm, Rotation
from relulab.nets.transformer import Block, Transformer, embed, leads, run

FAMILIES = ("gpt2", "gpt_neox", "llama")
# They differ in length, in where they part, and in how much of their beginnings they share.
PAIRS = [
    Pair((0, 3, 4, 5, 6, 7), (0, 3, 4, 9, 6, 7), 1, 2),
    Pair((0, 3, 4, 8, 2, 2, 1, 5), (0, 3, 4, 8, 2, 2, 1, 6), 4, 3),
    Pair((0, 7), (0, 8), 5, 9),
    Pair((0, 3, 9, 1, 1), (0, 3, 2, 1, 6), 2, 7),
]


@cache
def tiny(family):
    draw, is_llama = np.random.RandomState(0), family == "llama"

    def random(*shape, scale=0.3):
        return (scale * draw.randn(*shape)).astype(np.float32)

    def linear(outputs, inputs):
        return Linear(random(outputs, inputs), None if is_llama else random(outputs))

    def norm():
        return Norm(1 + random(12), None if is_llama else random(12), 1e-5)

    def block():
        activation = {"gpt2": parts.gelu_by_tanh, "gpt_neox": parts.gelu, "llama": parts.silu}[family]
        mlp = Mlp(norm(), linear(20, 12), activation, linear(12, 20), linear(20, 12) if is_llama else None)
        shared = 8 if is_llama else 16
        return Block(linear(16, 12), linear(shared, 12), linear(shared, 12), linear(12, 16), norm(), mlp)

    rotation = {"gpt2": None, "gpt_neox": Rotation(np.float32([1])), "llama": Rotation(np.float32([1, 0.1]))}[family]
    positions, blocks = random(8, 12) if family == "gpt2" else None, (block(), block(), block())
    unembedding = Linear(random(10, 12, scale=1))
    return Transformer(
        random(10, 12, scale=1), positions, blocks, unembedding, 4, norm(), rotation, family == "gpt_neox"
    )


def longhand(family, embedded, pair, stream_for):
    """One text, a part at a time. `stream_for(reader, outputs)` makes each reader's input from the writers' outputs."""
    model, outputs, functions = tiny(family), {"input": embedded}, torch.nn.functional

    def linear(weights, x):
        return x @ torch.tensor(weights.weights).double().T + (
            0 if weights.bias is None else torch.tensor(weights.bias)
        )

    def norm(weights, x):
        scale = torch.tensor(weights.scale).double()
        if weights.shift is None:
            return functions.rms_norm(x, (12,), scale, weights.epsilon)
        return functions.layer_norm(x, (12,), scale, torch.tensor(weights.shift).double(), weights.epsilon)

    def turned(x):
        if model.rotation is None:
            return x
        half = len(model.rotation.speeds)
        angles = torch.arange(len(x))[:, None] * torch.tensor(model.rotation.speeds).double()
        both = torch.complex(x[:, :half], x[:, half : 2 * half]) * torch.exp(1j * angles)
        return torch.cat([both.real, both.imag, x[:, 2 * half :]], dim=1)

    for layer, block in enumerate(model.blocks):
        before = dict(outputs)
        for head in range(4):
            shared = head // 2 if family == "llama" else head
            query, key, value = (
                linear(weights, norm(block.norm, stream_for(f"{layer}.{head} {role}", before)))[:, 4 * at : 4 * at + 4]
                for role, weights, at in zip("qkv", block, (head, shared, shared), strict=False)
            )
            moved = functions.scaled_dot_product_attention(turned(query), turned(key), value, is_causal=True)
            bias = None if block.write.bias is None else block.write.bias / 4
            outputs[f"{layer}.{head}"] = linear(Linear(block.write.weights[:, 4 * head : 4 * head + 4], bias), moved)
        x = norm(block.mlp.norm, stream_for(f"mlp {layer}", before if family == "gpt_neox" else outputs))
        if family == "llama":
            neurons = functions.silu(linear(block.mlp.gate, x)) * linear(block.mlp.read, x)
        else:
            neurons = functions.gelu(linear(block.mlp.read, x), approximate="tanh" if family == "gpt2" else "none")
        outputs[f"mlp {layer}"] = linear(block.mlp.write, neurons)
    logits = linear(model.unembedding, norm(model.final_norm, stream_for("logits", outputs)))[-1]
    return logits[pair.right] - logits[pair.wrong], outputs


def both_texts(family, pair):
    """Every writer's output on the clean text, and on the corrupted one."""
    return [
        longhand(family, torch.tensor(each).double(), pair, lambda _, outputs: sum(outputs.values()))[1]
        for each in embed(tiny(family), np.array(pair[:2]))
    ]


def longhand_scores(family, pair):
    (clean, corrupted), scores, inputs = both_texts(family, pair), {}, {}

    def own_copy(reader, outputs):
        inputs[reader] = sum(outputs.values()) + 0, list(outputs)
        inputs[reader][0].retain_grad()
        return inputs[reader][0]

    for step in range(5):
        between = corrupted["input"] + step / 5 * (clean["input"] - corrupted["input"])
        longhand(family, between.requires_grad_(), pair, own_copy)[0].backward()
        for reader, (stream, writers) in inputs.items():
            for writer in writers:
                score = float(((clean[writer] - corrupted[writer]) * stream.grad).sum()) / 5
                scores[writer, reader] = scores.get((writer, reader), 0) + score
    return scores


def longhand_circuit(family, pair, names):
    clean, corrupted = both_texts(family, pair)
    switches = {name: torch.ones((), dtype=torch.double, requires_grad=True) for name in names}

    def patched(reader, outputs):
        return sum(
            corrupted[writer] + switches.get((writer, reader), 0) * (output - corrupted[writer])
            for writer, output in outputs.items()
        )

    lead = longhand(family, clean["input"], pair, patched)[0]
    lead.backward()
    return lead.item(), [0 if switch.grad is None else switch.grad.item() for switch in switches.values()]


def plain_leads(model, side):
    return [
        leads(model, run(model, embed(model, np.array([pair[side]])))[0, -1], pair.right, pair.wrong) for pair in PAIRS
    ]


@pytest.mark.parametrize("family", FAMILIES)
def test_every_score_is_what_autograd_gives(family):
    graph, found = graph_of(tiny(family)), finish(edge_scores(Batches(tiny(family), PAIRS)))
    expected = [longhand_scores(family, pair) for pair in PAIRS]
    assert {graph.names(edge) for edge in graph.all_edges} == expected[0].keys()
    means = [np.mean([each[graph.names(edge)] for each in expected]) for edge in graph.all_edges]
    assert np.abs(means).max() > 0.1
    np.testing.assert_allclose(found[graph.all_edges], means, atol=2e-5)


@pytest.mark.parametrize("family", FAMILIES)
def test_all_edges_give_the_clean_logits_and_none_the_corrupted_ones(family):
    model = tiny(family)
    pairs, expected = Batches(model, PAIRS), [plain_leads(model, 0), plain_leads(model, 1)]
    everything = graph_of(model).all_edges
    np.testing.assert_allclose(finish(leads_of(pairs, [everything, all_but(pairs, everything)])), expected, atol=2e-5)
    np.testing.assert_allclose(finish(pairs.leads()), expected, atol=2e-5)


@pytest.mark.parametrize("size", [45, 150])
@pytest.mark.parametrize("family", FAMILIES)
def test_a_circuit_and_its_slopes_are_the_longhand_ones(family, size):
    graph = graph_of(tiny(family))
    edges = np.random.RandomState(size).choice(graph.all_edges[:-16], size, replace=False)
    edges = np.concatenate([edges, graph.all_edges[-16::2]])  # half of those to the logits
    assert 10 < len(graph.connected(edges)) < len(edges)
    found_leads, slopes = finish(leads_and_slopes(Batches(tiny(family), PAIRS), edges))
    expected = [longhand_circuit(family, pair, list(map(graph.names, edges))) for pair in PAIRS]
    np.testing.assert_allclose(found_leads, [lead for lead, _ in expected], atol=2e-5)
    np.testing.assert_allclose(slopes, np.mean([each for _, each in expected], axis=0), atol=2e-5)


def test_several_batches_give_what_one_gives(monkeypatch):
    def results():
        pairs = Batches(tiny("gpt2"), PAIRS)
        found = finish(edge_scores(pairs)), *finish(leads_and_slopes(pairs, graph_of(pairs.model).all_edges[::2]))
        return len(pairs._groups), np.concatenate(found)

    one = results()
    monkeypatch.setattr(batches, "_ROWS_AT_A_TIME", 5)
    several = results()
    assert one[0] == 1 and several[0] > 2
    np.testing.assert_allclose(several[1], one[1], atol=2e-5)


def test_the_graph_of_gpt2_and_its_names():
    graph = Graph(12, 12, is_parallel=False)
    assert graph.edge_count == len(graph.all_edges) == 32_491
    assert all(graph.edge(*graph.names(edge)) == edge for edge in graph.all_edges[::97])
    assert graph.edge("8.6", "mlp 8") is not None
    assert graph.edge("8.6", "8.7 q") is graph.edge("mlp 8", "8.6 v") is graph.edge("12.0", "logits") is None
    assert Graph(12, 12, is_parallel=True).edge("8.6", "mlp 8") is None
    assert part_named("8.10 k") == ("8.10", "head", 8, "k") and part_named("mlp 11") == ("mlp 11", "mlp", 11, "")


def on_a_path(graph, edges):
    """By a walk from each end."""
    ends = [(source, part_named(target).node) for source, target in map(graph.names, edges)]
    fed, read = {"input"}, {"logits"}
    for _ in range(2 * graph.layers + 1):
        fed |= {target for source, target in ends if source in fed}
        read |= {source for source, target in ends if target in read}
    return [edge for edge, (source, target) in zip(edges, ends, strict=True) if source in fed and target in read]


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 1000), st.integers(30, 200), st.booleans())
def test_random_circuits_reach_the_logits_and_have_the_size_of_the_real_one(seed, size, is_parallel):
    graph, draw = Graph(4, 3, is_parallel), np.random.RandomState(seed)
    edges = draw.choice(graph.all_edges, size, replace=False)
    assert graph.connected(edges).tolist() == on_a_path(graph, edges)
    circuit = graph.first_connected(draw.permutation(graph.all_edges), size)
    control = graph.random_like(circuit, draw)
    assert len(set(control)) == len(circuit) and control.tolist() == on_a_path(graph, control)


@pytest.mark.parametrize("size", [1, 7, 12, 40])
def test_a_search_gives_as_many_edges_as_were_asked_for_and_none_that_leads_nowhere(size):
    pairs = Batches(tiny("llama"), PAIRS)
    progress = []
    edges = finish(search(pairs, finish(pairs.leads()), size), progress.append).chosen.edges
    assert len(set(edges)) == size and edges.tolist() == on_a_path(graph_of(pairs.model), edges)
    assert np.diff(progress).min() > -1e-9 and 0 <= progress[0] < progress[-1] <= 1
