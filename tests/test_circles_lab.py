"""The circles lab in Chromium."""

import re

import pytest
from browser import SCREEN, notebook, open_page
from playwright.sync_api import expect
from test_sms_lab import assert_sound, choose, row, set_number

from relulab.circles.experiment import Setup, train
from relulab.circles.network import forward


@pytest.fixture(scope="module")
def address():
    with notebook("circles_notebook.py") as running:
        yield running


@pytest.fixture
def lab(browser, address):
    page = open_page(browser, address, "#study-results")
    yield page
    assert_sound(page)
    page.context.close()


def test_step_through_training_ablate_a_neuron_and_load_a_failed_seed(lab):
    expect(row(lab, "#readout", "angle between vectors 0 and 1")).to_have_text("118.31°")
    readout = lab.locator("#readout").bounding_box()
    assert readout["y"] + readout["height"] <= SCREEN["height"]
    lab.locator("#neurons").get_by_role("checkbox").first.click()
    expect(lab.locator("#ablated")).to_contain_text("A side of the boundary has opened")

    slider = lab.locator("#step").get_by_role("slider")
    slider.press("ArrowLeft")
    expect(row(lab, "#readout", "loss")).to_have_text("0.3802")
    expect(row(lab, "#readout", "accuracy")).to_have_text("99.8%")
    slider.press("Home")
    expect(row(lab, "#readout", "loss")).to_have_text("0.6444")
    set_number(lab.locator("#point input"), 5)
    history = train(Setup())
    probability = forward(history.weights[0], history.points.coordinates).probabilities[5]
    expect(lab.locator("#point")).to_contain_text(f"p = {probability:.3f}")
    lab.locator("#play").get_by_role("switch").click()
    expect(row(lab, "#readout", "updates made")).to_have_text(re.compile("^[3-9]$"))
    lab.locator("#play").get_by_role("switch").click()

    expect(lab.locator("#study")).to_contain_text("It was lucky: 39 of 500")
    failed = lab.locator("#study option", has_text="a side stays open").first.inner_text()
    choose(lab, "#study", failed)
    seed = int(re.match(r"start (\d+)", failed)[1])
    expect(row(lab, "#readout", "accuracy")).to_have_text(f"{train(Setup(weight_seed=seed)).accuracies[-1]:.1%}")
    expect(lab.locator("#study")).to_contain_text(f"Was start {seed} lucky?")


def test_the_settings_and_a_rate_that_is_too_large(lab):
    boxes = lab.locator("#setup input[type=text]")
    choose(lab, "#setup", "XOR")
    set_number(boxes.nth(2), 16)
    expect(lab.locator("#neurons").get_by_role("checkbox")).to_have_count(16)
    expect(row(lab, "#readout", "loss")).to_have_text(f"{train(Setup(shape='XOR', width=16)).losses[-1]:.4f}")
    set_number(boxes.nth(3), 1000)
    expect(row(lab, "#readout", "loss")).to_contain_text("e+")
    expect(lab.locator("#rate-warning")).to_contain_text("The rate is too large")
    boxes.nth(3).fill("500")  # still being typed when Reset is pressed, and Reset must win
    lab.get_by_role("button", name="Reset").click()
    expect(row(lab, "#readout", "loss")).to_have_text("0.3528")
    expect(boxes.nth(2)).to_have_value("3")
    set_number(boxes.nth(4), 51)
    lab.get_by_role("button", name="Run the study").click()
    expect(lab.locator("#study-results")).to_contain_text("of 200")
    expect(boxes.nth(3)).to_have_value("0.005")
