"""Time until 95% of held-out pairs are right: against the same network in torch, and the usual transformer.

Every side has one thread, checks its held-out pairs every tenth step, and is timed by the processor's clock.
With `--site`, the default training on the site is timed against the same natively instead.
"""

import sys
import time
from collections.abc import Callable
from statistics import median

import torch
from threadpoolctl import threadpool_limits
from timing import report
from torch import nn

from relulab import train_adder
from relulab.grokking.training import RATE, SQUARE_DECAY, Moment, Setup, initial_weights, learn

TARGET = 0.95
SEEDS = range(8)


def ours(setup: Setup) -> int | None:
    """The steps that it took, here and in the others, or None if `setup.steps` were too few."""
    moments: list[Moment] = []
    return next((moments[-1].step for _ in learn(setup, moments.append) if moments[-1].held_out >= TARGET), None)


def fit(
    model: nn.Module, rate: float, steps: int, inputs: torch.Tensor, answers: torch.Tensor, is_held_out: torch.Tensor
) -> int | None:
    optimizer = torch.optim.AdamW(model.parameters(), rate, (0.9, SQUARE_DECAY), weight_decay=1, fused=True)
    (x, y), (test_x, test_y) = ((inputs[part], answers[part]) for part in (~is_held_out, is_held_out))
    for step in range(1, steps + 1):
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(x), y).backward()
        optimizer.step()
        if step % 10 == 0:
            with torch.no_grad():
                if (model(test_x).argmax(dim=1) == test_y).float().mean() >= TARGET:
                    return step
    return None


def same_network(setup: Setup) -> int | None:
    """From the same first weights, on the same pairs."""
    sums, first = setup.sums, initial_weights(setup)
    read, write = nn.Linear(setup.modulus, setup.hidden, bias=False), nn.Linear(setup.hidden, setup.modulus, bias=False)
    read.weight.data, write.weight.data = map(torch.from_numpy, first)
    data = map(torch.from_numpy, (sums.counts.T.copy(), sums.answers, sums.is_held_out))
    return fit(nn.Sequential(read, nn.ReLU(), write), RATE, setup.steps, *data)


class Transformer(nn.Module):
    """One layer that reads "a b =", with four heads, an MLP and no LayerNorm. Only the last place is computed."""

    def __init__(self, modulus: int, stream: int = 128, heads: int = 4) -> None:
        super().__init__()
        self.heads = heads
        self.tokens, self.places = (nn.Parameter(torch.randn(rows, stream) / stream**0.5) for rows in (modulus + 1, 3))
        self.query, self.key, self.value, self.out = (nn.Linear(stream, stream, bias=False) for _ in range(4))
        self.mlp = nn.Sequential(nn.Linear(stream, 4 * stream), nn.ReLU(), nn.Linear(4 * stream, stream))
        self.unembed = nn.Linear(stream, modulus, bias=False)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        stream = nn.functional.embedding(ids, self.tokens) + self.places  # (pair, place, stream)
        last = stream[:, -1:]
        parts = self.query(last), self.key(stream), self.value(stream)
        attended = nn.functional.scaled_dot_product_attention(
            *(each.unflatten(-1, (self.heads, -1)).transpose(1, 2) for each in parts)
        )
        last = last[:, 0] + self.out(attended.flatten(1))
        return self.unembed(last + self.mlp(last))


def transformer(setup: Setup) -> int | None:
    """As is usual, it gets ordered pairs. So it may have seen b + a where a + b is held out, which helps it."""
    torch.manual_seed(setup.seed)
    pairs = torch.cartesian_prod(*[torch.arange(setup.modulus)] * 2)
    ids = nn.functional.pad(pairs, (0, 1), value=setup.modulus)
    is_held_out = torch.randperm(len(pairs)) >= setup.share * len(pairs)
    return fit(Transformer(setup.modulus), 0.001, 20_000, ids, pairs.sum(dim=1) % setup.modulus, is_held_out)


def timed(side: Callable[[Setup], int | None], seed: int) -> tuple[float, int | None]:
    start = time.process_time()
    steps = side(Setup(seed=seed))
    return time.process_time() - start, steps


def natively() -> None:
    timed(same_network, 0)  # torch prepares itself in its first steps
    runs = [(timed(ours, seed), timed(same_network, seed)) for seed in SEEDS]  # in turns
    print("steps, ours and torch's:", [(our[1], their[1]) for our, their in runs])
    runs = [(our, their) for our, their in runs if our[1] and their[1]]  # some seeds' doubles keep them below 95%
    our_seconds, their_seconds = (median(seconds for seconds, _ in side) for side in zip(*runs, strict=True))
    report("against the same network in torch", our_seconds, their_seconds)
    seconds, steps = timed(transformer, 0)
    report(f"against a one-layer transformer, which took {steps} steps", our_seconds, seconds)
    print(f"That is {seconds / our_seconds:.0f} times as quick.")


def on_the_site(address: str) -> None:
    """By the wall's clock. The page draws the curve all the while, and the native training draws nothing."""
    from site_speed import SCREEN, chromium

    def seconds_until(words: str) -> float:
        shows = f"() => /{words}/.test(document.querySelector('#view:not([inert]) #verdict')?.textContent)"
        page.wait_for_function(shows, timeout=300_000)
        return time.perf_counter() - start

    moved, trained, native = [], [], []
    with chromium() as browser:
        page = browser.new_context(viewport=SCREEN).new_page()
        page.goto(f"{address}grokking/?steps=10")
        start = time.perf_counter()
        seconds_until("After 10 steps")
        for seed in SEEDS[:5]:
            start = time.perf_counter()
            page.evaluate(f"history.pushState(null, '', '?seed={seed}'); dispatchEvent(new Event('popstate'))")
            moved.append(seconds_until("After ([2-9]0|\\d00|\\d\\d0) steps"))
            trained.append(seconds_until("After 1,500 steps"))
            start = time.perf_counter()
            train_adder(seed=seed)
            native.append(time.perf_counter() - start)
    print(f"The curve has moved after {median(moved):.2f} s.")
    report("the default training on the site, against natively", median(trained), median(native))


def main() -> None:
    torch.set_num_threads(1)
    with threadpool_limits(1):
        if "--site" not in sys.argv:
            return natively()
        from site_speed import both_served

        with both_served() as server:
            return on_the_site(server.address)


if __name__ == "__main__":
    main()
