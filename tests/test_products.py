"""Matrix products by the site's library, against NumPy's."""

import numpy as np
import pytest
from browser import in_the_sites_python, settled
from built_site import AN_EXERCISE
from hypothesis import given
from hypothesis import strategies as st
from language_models import PYTHIA, real

from relulab.errors import RelulabError
from relulab.kit import browser, products


def as_the_library_does(left, right, result, rows, inner, columns):
    """It sees only memory, and no strides."""
    left, right = (np.frombuffer(each.data, np.float32) for each in (left, right))
    result[:] = left.reshape(rows, inner) @ right.reshape(inner, columns)


LAYOUTS = st.sampled_from([np.ascontiguousarray, np.asfortranarray, lambda array: array.repeat(2, -1)[..., ::2]])


@given(st.lists(st.integers(1, 30), min_size=3, max_size=4), LAYOUTS, LAYOUTS)
def test_arrays_of_any_layout_give_numpys_product(sizes, lay_left, lay_right):
    rng = np.random.default_rng(sizes)
    left, right = (rng.standard_normal(shape, np.float32) for shape in (sizes[:-1], sizes[-2:]))
    result = products.by_library(as_the_library_does, lay_left(left), lay_right(right))
    assert result.flags.c_contiguous and result.dtype == np.float32
    np.testing.assert_allclose(result, left @ right, atol=1e-4, strict=True)


def test_a_few_rows_leave_large_weights_in_their_order():
    weights, seen = np.ones((5000, 16), np.float32), []
    products.by_library(lambda left, *_: seen.append(left), np.ones((3, 16), np.float32), weights.T)
    assert np.shares_memory(seen[0], weights)


def unreachable():
    raise RelulabError("A part of the site could not be fetched.")


@pytest.mark.parametrize(
    "multiplier", [unreachable, lambda: None, lambda: lambda _, __, result, *sizes: result.fill(7)]
)
def test_numpy_takes_over_from_a_library_that_is_missing_or_wrong(monkeypatch, multiplier):
    monkeypatch.setattr(products, "IN_BROWSER", True)
    monkeypatch.setattr(browser, "multiplier", multiplier)
    monkeypatch.setattr(products, "_checked_library", products._checked_library.__wrapped__)
    ones = np.ones((64, 64), np.float32)
    assert (products.product(ones, ones) == 64).all()


COMPARING = """
import numpy as np
from relulab.kit import products

rng, errors = np.random.default_rng(0), []
sizes = [(1, 128, 5003), (7, 129, 511), (602, 128, 41), (3001, 33, 97), (70, 3000, 1), (300, 1, 300)]
for rows, inner, columns in sizes:
    left, right = rng.standard_normal((rows, inner), np.float32), rng.standard_normal((inner, columns), np.float32)
    for lay in (np.ascontiguousarray, np.asfortranarray):
        right *= 2  # in place, as training changes its weights
        wanted = left.astype(float) @ right
        errors += [abs(products.product(each, lay(right)) - wanted).max() / wanted.std() for each in (left, lay(left))]
weights = np.ones((4096, 4096), np.float32)
for _ in range(40):  # 2.7 GB in all, so the library must give back what it takes
    errors.append(abs(products.product(weights[:1], weights) - 4096).max())
left[0], left[1] = np.nan, np.inf
odd = products.product(left, abs(right))
keeps_nan = np.isnan(odd[0]).all() and np.isinf(odd[1]).all()
result = [bool(products._checked_library()), float(max(errors)), bool(keeps_nan)]
"""
RUNNING = """
from relulab.nets import loading, transformer

model = loading.opened.on(loading.PYTHIA).result()
stream = transformer.forward(model.transformer, model.ids(TEXT))[-1].stream
result = transformer.logits(model.transformer, stream)[0, :, :500].tolist()
"""


@pytest.mark.site
def test_the_library_agrees_with_numpy_and_is_fetched_only_when_needed(visit, host):
    page = settled(visit(AN_EXERCISE))
    assert not any("products" in path for path in host.served)
    is_in_use, error, keeps_nan = in_the_sites_python(page, COMPARING)
    assert is_in_use and error < 1e-4 and keeps_nan
    assert any("products" in path for path in host.served)


@pytest.mark.site
def test_pythia_gives_the_logits_of_an_installation(visit):
    text = "When Mary and John went to the store, John gave a drink to"
    wanted = real(PYTHIA).trace(text).logits[:, :500]
    logits = np.array(in_the_sites_python(settled(visit(AN_EXERCISE)), RUNNING.replace("TEXT", repr(text))))
    np.testing.assert_allclose(logits, wanted, atol=0.02)
