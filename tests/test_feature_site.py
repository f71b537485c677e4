"""Features and probes on the built site, in Chromium."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from browser import go_to, settled
from language_models import PYTHIA, real

from relulab.language.features import probes
from relulab.nets.public import inner

pytestmark = pytest.mark.site
SLOWLY = 400_000  # milliseconds, for work that the student starts


def with_the_model(visit, link):
    real(PYTHIA)  # skips where it cannot be had
    page = settled(visit(link))
    page.get_by_role("button", name="Fetch Pythia-14M").click()
    return settled(page, SLOWLY)


def test_a_student_reads_tests_and_steers_a_feature_without_training_any(visit):
    page = with_the_model(visit, "language/?topic=features")
    assert page.locator("#feature-card mark").count() >= 6 and page.locator("#neuron-card mark").count() >= 6
    assert not Axe().run(page, ".rl-section").violations_count

    go_to(page, "Test a reading").get_by_label("Texts that should fire it").fill("She moved from France to Germany")
    page.keyboard.press("Tab")
    assert "fires on 1 of 1 text" in settled(page).locator("#reading-verdict").inner_text()
    assert "writes more of what fires" in go_to(page, "Steer").locator("#steering-verdict").inner_text()
    verdict = go_to(page, "Can I trust it?").locator("#trust-verdict").inner_text()
    assert float(re.search(r"recover ([\d.]+)%", verdict)[1]) >= 80
    assert "Where it fires most" in go_to(page, "Which neurons?").locator(".rl-section").inner_text()


def test_probes_score_as_they_do_when_installed_and_take_a_students_file(visit):
    page = with_the_model(visit, "language/?topic=probes")
    expected = probes.probes(inner(real(PYTHIA)), probes.sms_corpus())
    shown = re.findall(r"([\d.]+)%", page.locator("#probe-verdict").inner_text())
    assert [float(each) for each in shown[:2]] == pytest.approx(
        [100 * expected.layers[3].score, 100 * expected.counts], abs=0.5
    )

    rows = "".join(f"order {at} is late,1\nthanks for gift {at},0\n" for at in range(15))
    page.locator("#probe-file-control").set_input_files(
        {"name": "notes.csv", "mimeType": "text/csv", "buffer": f"text,label\n{rows}".encode()}
    )
    page.get_by_text("notes.csv").wait_for(timeout=SLOWLY)
    settled(page).get_by_role("button", name="Remove the direction").click()
    assert "direction" in settled(page, SLOWLY).locator("#use").inner_text()
