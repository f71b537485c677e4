"""The grokking lab: its verdicts and controls without a browser, and then in Chromium."""

import re
from urllib.parse import urlencode

import numpy as np
import pytest
from browser import follow, go_to, notebook, open_page, settled
from claims import Claims
from hypothesis import example, given, settings
from hypothesis import strategies as st
from labs import (
    NO_HEAVY_LIBRARIES,
    Reader,
    check_every_topic_fits,
    check_the_address_is_the_state,
    lab_of,
    rewrite,
    text_of,
)
from playwright.sync_api import expect

import relulab
from relulab.course.exercises import exercises_of
from relulab.grokking.network import Forward
from relulab.grokking.survey import survey_of
from relulab.grokking.training import Setup
from relulab.kit.lab import Course

NOTEBOOK = "grokking_notebook.py"


@pytest.fixture(scope="module")
def visit():
    """Opens a link in a new tab."""
    made = lab_of(NOTEBOOK)
    return lambda address="", **options: Reader(made.for_another_page(), address, **options)


def said(reader):
    return text_of(re.search(r'id="verdict">(.*?)</p>', reader.html)[1])


def percentages(text):
    return [float(each) for each in re.findall(r"([\d.]+)%", text)]


def scores_of(shown, a, b):
    return shown.V @ np.maximum(shown.W[:, a] + shown.W[:, b], 0)


def are_right(shown, pairs):
    """Longhand. The right answer must beat every other."""
    scores = [(scores_of(shown, a, b), (a + b) % len(shown.V)) for a, b in pairs]
    tie = 1e-6 * max(scores_of(shown, a, b).max() for a, b in [*shown.training, *shown.held_out])
    return np.array([own[answer] > np.delete(own, answer).max() + tie for own, answer in scores])


def on_the_bench(reader):
    return reader.lab.value_at(reader.address)


def check_watching(claim, reader):
    text, shown = said(reader), on_the_bench(reader)
    right = are_right(shown, shown.held_out)
    training, held_out = 100 * are_right(shown, shown.training).mean(), 100 * right.mean()
    assert percentages(text)[:2] == pytest.approx([training, held_out], abs=0.06)
    claim("^Learned", text, min(training, held_out) >= 90 and len(right) >= 20)
    claim("^Memorised", text, training >= 99 and held_out <= 20)
    claim("^Not yet", text, held_out < 90 and (training < 99 or held_out > 20))
    claim("^Unclear", text, len(right) < 20 or training < 90 <= held_out)
    claim("neither memorised", text, training < 99 and held_out <= 20)
    if steps := re.search(r"by step ([\d,]+), .* at step ([\d,]+)", text):
        early, late = (reader.lab.value_at(f"{reader.address}&step={each}") for each in steps.groups())
        is_late = early.training_accuracy >= 0.99 and early.held_out_accuracy <= 0.2 and late.held_out_accuracy >= 0.9
    claim("grokking", text, steps and is_late and early.step < late.step <= shown.step)
    is_double = shown.held_out[:, 0] == shown.held_out[:, 1]
    tally = f"{(~right[is_double]).sum()} of {is_double.sum()} held-out double"
    claim("held-out doubles? wrong", reader.text, tally in reader.text)
    claim("the last to be learned", reader.text, is_double.any() and right[is_double].mean() < right.mean())
    echoes = re.search(r"they are (\S+)% as high .* whole network (\S+)%", reader.text.replace("−", "-"))
    claim("pushes them down", reader.text, echoes and float(echoes[1]) > float(echoes[2].lstrip("<")))


def check_a_neuron(claim, reader):
    text, W = said(reader.set(topic="inside")), on_the_bench(reader).W
    both_ways = np.abs(np.fft.fft(W)[:, 1:]) ** 2
    frequency_of = np.minimum(np.arange(1, W.shape[1]), np.arange(1, W.shape[1])[::-1])
    shares = np.array([np.bincount(frequency_of, row) / (row.sum() or 1) for row in both_ways])
    own = shares[int(re.search(r"neuron (\d+)", text)[1])]
    claim("nearly one wave", text, own.max() >= 0.75 and f"frequency {own.argmax()} " in text)
    claim("no single wave", text, own.max() < 0.75 and f"frequency, {own.argmax()}," in text)
    assert f"In {(shares.max(axis=1) >= 0.75).sum()} of {len(W)} neurons" in text


def check_a_sum(claim, reader):
    text, shown = said(reader.set(topic="sum")), on_the_bench(reader)
    a, b = map(int, re.match(r"(\d+) \+ (\d+)", text).groups())
    scores = scores_of(shown, a, b)
    assert ("held-out pair" in text) == (sorted([a, b]) in shown.held_out.tolist())
    claim("which is right", text, f"answers {scores.argmax()}," in text and are_right(shown, [(a, b)]).all())
    claim("which is wrong", text, scores.argmax() != (a + b) % len(scores) and f"answers {scores.argmax()}," in text)


def check_the_cuts(claim, reader):
    whole = 100 * on_the_bench(reader).held_out_accuracy
    cut = [on_the_bench(reader.set(topic="test", cut=how)) for how in ("keep", "remove", "control")]
    keep, remove, control = (100 * are_right(shown, shown.held_out).mean() for shown in cut)
    text, table = said(reader), text_of(reader.html.split('id="results">')[1].split("</table>")[0])
    assert percentages(table) == pytest.approx([whole, keep, remove, control], abs=0.06)
    claim("explanation holds", text, min(whole, keep) >= 90 and remove <= 20 and control >= whole - 10)
    claim("know more than", text, keep >= whole + 20)
    claim("no rule here", text, max(whole, keep, remove, control) <= 20)

    text = said(reader.set(topic="sudden"))
    if step := re.search(r"At step ([\d,]+)", text):
        then = reader.lab.value_at(f"{reader.address}&step={step[1]}")
        waves_then = reader.lab.value_at(f"{reader.address}&step={step[1]}&topic=test&cut=keep")
    at_the_end = reader.lab.value_at(f"{reader.address}&step=").held_out_accuracy
    claim("rule is there", text, step and then.held_out_accuracy <= 0.05 and waves_then.held_out_accuracy >= 0.5)
    claim("stays hidden", text, at_the_end < 0.9)
    claim("No rule forms", text, at_the_end <= 0.2 and keep <= 20)


def check_building(claim, reader):
    text, shown = said(reader.set(topic="hand")), on_the_bench(reader)
    right = are_right(shown, [*shown.training, *shown.held_out])
    assert f"{right.sum():,} of {len(right):,} pairs" in text
    claim("It adds", text, right.all())
    claim("does not add", text, right.mean() <= 0.2)
    claim("half works", text, 0.2 < right.mean() < 0.9)


@settings(max_examples=12)
@given(
    st.fixed_dictionaries(
        {
            "modulus": st.sampled_from([5, 12, 17, 24]),
            "share": st.sampled_from([0.1, 0.5, 0.8, 0.95]),
            "decay": st.sampled_from([0, 1, 10]),
            "neurons": st.sampled_from([1, 2, 16, 64]),
            "steps": st.sampled_from([10, 55, 300]),
            "seed": st.integers(0, 99),
            "waves": st.integers(1, 2),
            "shifts": st.integers(1, 12),
        }
    )
)
@example({})
@example({"step": 100, "waves": 1})
@example({"step": 0, "doubled": "no"})
@example({"steps": 100})
@example({"neurons": 2, "steps": 20})
@example({"modulus": 5, "steps": 20})
def check_every_setting(visit, claim, choices):
    reader = visit(urlencode(choices))
    for check in (check_watching, check_a_neuron, check_a_sum, check_the_cuts, check_building):
        check(claim, reader)
        assert not re.search(r"\b(nan|inf)\b", re.sub(r'base64,[^"]*', "", reader.html))


def test_every_verdict_is_true_of_its_figures(visit):
    with Claims() as claim:
        check_every_setting(visit, claim)


def test_the_curve_moves_while_it_trains_and_can_be_replayed(visit):
    reader = visit("seed=77&steps=600", wait=False)
    seen = [said(reader)]
    while reader.reply.again is not None:
        seen.append(said(reader.act("tick", wait=False)))
    assert len(set(seen)) > 2 and "After 600 steps" in seen[-1]
    assert "After 0 steps" in said(reader.act("play", wait=False))
    assert said(reader.act("tick")) == seen[-1] and "step=" not in reader.address


def test_predicting_hides_each_result_until_it_is_guessed(visit):
    answer = percentages(said(visit("topic=test")))[1]
    reader = visit("topic=test&cut=remove&predict=yes")
    assert "how many will it get right?" in reader.text and f" {answer}%" not in reader.text
    assert 'data-name="sums"' not in reader.html
    assert said(reader.press("Few")).startswith("Right.") and answer in percentages(said(reader))
    assert "how many will it get right?" in reader.press("Keep only").text and "guess" not in reader.address
    assert said(reader.press("Some")).startswith("You guessed “some”.")


def test_choices_that_no_longer_fit_are_dropped_or_refused(visit):
    reader = visit("topic=sum&a=40&b=39&step=104&neuron=100")
    assert "step=100" in reader.address and "Step 104 is not recorded" in reader.notices
    assert "run from 0 to 40" in reader.set(a=41).notices and "a=40" in reader.address
    assert reader.set(modulus=7, neurons=8, steps=20).address == "topic=sum&modulus=7&neurons=8&steps=20"
    assert "has 3 frequencies" in reader.set(frequency=4).notices
    with pytest.raises(relulab.RelulabError, match="last neuron"):
        relulab.from_link("grokking/?neuron=128")


@pytest.mark.slow
def test_each_cell_of_the_map_is_the_training_that_it_opens(visit):
    reader = visit("topic=map&modulus=19&neurons=48&steps=250")
    assert survey_of(Setup(19, 48, steps=250)).so_far is None  # a link starts no long work
    text, endings = said(reader.press("Draw the map")), survey_of(Setup(19, 48, steps=250)).so_far
    marks = re.findall(r'aria-label="(learned|memorised|not yet|unclear)"', reader.html.split("</table>")[0])
    assert sorted(marks) == sorted(each.stage for each in endings) and len(marks) == 60
    assert ("None of the 60" if "learned" not in marks else f"{marks.count('learned')} of 60") in text
    for ending in endings[::13]:
        adder = relulab.train_adder(19, 48, ending.share, ending.decay, ending.step, ending.seed)
        assert adder.held_out_accuracy == ending.held_out
    assert "share=0.3&decay=3" in reader.press("%").address and "topic" not in reader.address


def test_the_notebooks_maths_is_trainings_and_an_edit_changes_one_sum(visit):
    reader = visit("topic=sum&a=30&b=32")
    assert "your edit" not in reader.text and "answers 21, which is right" in said(reader)

    def one_too_many(W, V, counts):
        hidden = np.maximum(W @ counts, 0)
        return Forward(hidden, np.roll(V @ hidden, 1))

    rewrite(reader.lab, one_too_many)
    assert "follows your edit" in reader.set().text and "answers 22, which is wrong" in said(reader)


@pytest.mark.parametrize(
    ("name", "topic"),
    [
        ("adder_scores", "sum"),
        ("spectrum", "inside"),
        ("spectrum", "inside&modulus=12&steps=50"),  # an even modulus has a wave with no sine
        ("best_wave", "test"),
        ("best_wave", "test&modulus=12&steps=50"),
        ("adder_accuracy", "test"),
        ("adding_neurons", "hand"),
    ],
)
def test_a_students_function_drives_its_topic_and_gives_the_labs_own_figures(visit, name, topic):
    exercise, reader, calls = exercises_of("grokking")[name], visit(f"topic={topic}"), []
    own = said(reader)
    reader.lab.course = Course(adapt=exercise.adapting(lambda *case: calls.append(1) or exercise.solution(*case)))
    assert said(reader.set()) == own and calls


@pytest.fixture(scope="module")
def page(browser):
    """One page for all the tests, since loading it is the slow part."""
    with notebook(NOTEBOOK, **NO_HEAVY_LIBRARIES) as address:
        opened = settled(open_page(browser, address))
        yield opened
        assert not opened.outside_requests
        opened.context.close()


def click_at(picture, across, down):
    box = picture.bounding_box()
    picture.click(position={"x": across * box["width"], "y": down * box["height"]})


@pytest.mark.slow
def test_clicks_choose_a_sum_a_neuron_and_a_frequency(page):
    click_at(page.locator("[data-pick=sum]"), 0.98, 0.115)
    expect(settled(page).locator("#verdict")).to_contain_text("0 + 40 is 40")
    click_at(go_to(page, "Look inside").locator("[data-pick=neuron]"), 0.04, 0.5)
    expect(page.locator("#verdict")).to_contain_text("frequency 1 accounts")
    click_at(page.locator("[data-pick=frequency]"), 0.93, 0.5)
    expect(page.locator("#frequency-control")).to_have_value("20")


@pytest.mark.slow
def test_every_topic_fits(page):
    check_every_topic_fits(follow(page, "?"))


@pytest.mark.slow
def test_the_address_is_the_state_in_the_editor(browser):
    with notebook(NOTEBOOK, "edit", **NO_HEAVY_LIBRARIES) as running:
        editor = settled(open_page(browser, f"{running}?steps=100"))
        check_the_address_is_the_state(editor, seed=2, rounds=1, choices=10)
        editor.context.close()


@pytest.mark.site
def test_it_groks_on_the_site(host, browser):
    page = settled(open_page(browser, f"{host.address}grokking/?seed=1"))
    expect(page.locator("#verdict")).to_contain_text("Such late learning is called grokking")
    expect(go_to(page, "Look inside").locator("#verdict")).to_contain_text("nearly one wave")
    expect(go_to(page, "Build it by hand").locator("#verdict")).to_contain_text("861 of 861")
    assert not page.outside_requests
    page.context.close()
