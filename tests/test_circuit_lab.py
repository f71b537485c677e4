"""The language lab's topics about circuits."""

import io
import re
import zipfile

import pytest
from browser import notebook, open_page, settled
from labs import Reader, lab_of, text_of
from language_models import real
from test_circuits import FROZEN

from relulab.kit import numbers, records
from relulab.language.behaviours import SHIPPED
from relulab.language.circuits import record
from relulab.language.circuits.evidence import evidence_of
from relulab.nets import loading

OWN = re.sub(r"place = .*", 'place = ["table"]', SHIPPED["agreement"].source).replace("Agreement", "<i>Mine")


def reader(address):
    return Reader(lab_of("language_notebook.py"), address)


def drawn_edges(page):
    return re.findall(r"<title>(.*?): ", page.html)


@pytest.fixture
def without_a_model(monkeypatch):
    def not_here(name):
        raise loading.NotFetchedError(name)

    monkeypatch.setattr(loading, "at_hand", not_here)


@pytest.mark.usefixtures("without_a_model")
def test_gpt2s_circuit_can_be_explored_without_any_model():
    page, shipped = reader("topic=circuit"), record.shipped()
    assert "The circuit holds." in page.text and 25 <= len(drawn_edges(page)) < 40
    assert f"and {200 - len(drawn_edges(page))} weaker edges" in page.text
    assert len(drawn_edges(page.set(strongest=200))) == 200 and "weaker" not in page.text

    assert "a name mover" in page.set(part="9.9", strongest=5).text
    assert f"clean text it looks most at {shipped.example.pair.right.replace(' ', '␣')}" in page.text
    weakest = shipped.edges[-1]
    page.set(cut=f"{weakest.source} → {weakest.target}".upper())
    assert "part=" not in page.address and f"{weakest.source} → {weakest.target}" in drawn_edges(page)
    assert f"its true effect {numbers.signed(weakest.cut.effect)}" in page.text and "stays within 5%" in page.text
    assert "does not hold 0.0 → logits" in page.set(cut="0.0>logits").text
    assert "such as 9.9>logits" in page.set(cut="<b>").notices

    assert f"gives {numbers.fixed(evidence_of(shipped).faithfulness.value)} (" in page.set(topic="evidence").text
    assert "Fetch Pythia-14M" in page.press("Find one in").text


@pytest.mark.usefixtures("without_a_model")
def test_predicting_hides_the_true_effect_until_the_guess():
    page = reader("topic=circuit&predict=yes").press("10.7 → logits")
    assert "what happens" in page.text and "true effect" not in page.text
    assert "You guessed that it falls." in page.press("It falls").text and "logit difference rises" in page.text
    assert "true effect" not in page.set(cut="9.9>logits").text and "guess=" not in page.address
    assert "Right." in page.press("It falls").text


@pytest.mark.usefixtures("without_a_model")
def test_a_saved_circuit_opens_and_is_handed_on_whole(monkeypatch):
    assert "No saved circuit" in reader("topic=circuit&circuit=saved").notices
    monkeypatch.setenv("RELULAB_CIRCUIT", str(FROZEN))
    page = reader("topic=circuit&cut=3.1>logits")
    assert "Its 30 edges" in page.text and "To cut it, the lab needs EleutherAI/pythia-14m" in page.text
    archive = zipfile.ZipFile(io.BytesIO(page.set(topic="evidence").press("as a zip").reply.download.content))
    files = records.checked("circuit", archive.read, "the zip")
    assert record.from_json(files["circuit.json"], "the zip") == record.read(FROZEN)
    assert page.press("as CSV").reply.download.content == (FROZEN / "edges.csv").read_bytes()
    assert "Copying a name, in" in text_of(page.press("Save the report").reply.download.content.decode())
    assert "Its 200 edges" in page.press("GPT-2").text


def test_a_behaviour_of_ones_own_waits_for_the_button_and_its_edges_can_be_cut():
    real(loading.PYTHIA)
    page = reader("topic=circuit&circuit=live&behaviour=own&edges=60")
    assert "is not TOML" in page.set(own="clean = The keys").text
    assert "half of 16 pairs" in page.set(own=OWN).text and not drawn_edges(page)
    assert "Its 60 edges" in page.act("find-circuit").text and "give only 16 pairs" in page.text
    assert "A verdict needs at least 10 held-out pairs" in page.text
    figures = re.search(r"an estimate \+(\S+) its true effect \+(\S+)", page.press("5.2 → logits").text)
    assert float(figures[1]) == pytest.approx(float(figures[2]), rel=0.3) and "On the example alone" in page.text
    assert "cannot do this task" in page.set(behaviour="ioi").text and "cut=" not in page.address


@pytest.mark.slow
def test_a_click_in_the_diagram_chooses_and_a_reload_keeps_it(browser):
    with notebook("language_notebook.py") as address:
        page = settled(open_page(browser, f"{address}?topic=circuit"))
        page.locator(".rl-part", has_text="8.6").click()
        assert "S-inhibition" in settled(page).locator("#chosen").inner_text()
        line = page.locator(".rl-edge", has_text="10.7 → logits").bounding_box()
        page.mouse.click(line["x"] + line["width"] / 2, line["y"] + line["height"] / 2)
        page.wait_for_url(re.compile("cut="))
        page.reload()
        assert "Cut 10.7 → logits" in settled(page).locator("#chosen").inner_text()
        before = page.locator(".rl-edge").count()
        page.locator(".rl-part", has_text="weaker edges").click()
        assert settled(page).locator(".rl-edge").count() > before


@pytest.mark.site
def test_on_the_site_a_student_finds_a_circuit_of_their_own(visit):
    page = settled(visit("language/?topic=circuit"))
    assert "32,491" in page.locator("#verdict").inner_text()
    page.get_by_role("button", name="Find one in").click()
    settled(page).get_by_role("button", name="Fetch").click()
    settled(page).get_by_label("Behaviour", exact=True).select_option("own")
    settled(page).get_by_label("Your behaviour").fill(OWN)
    page.get_by_text("half of 16 pairs").wait_for()
    page.locator('[data-action="find-circuit"]').click()
    page.locator("#verdict", has_text="1,084").wait_for(timeout=180_000)
    settled(page).get_by_role("button", name="5.2 → logits").click()
    assert "its true effect" in settled(page).locator("#chosen").inner_text()
    page.get_by_role("button", name="See the evidence").click()
    with page.expect_download() as download:
        settled(page).get_by_role("button", name="Save the record").click()
    assert "circuit.json" in zipfile.ZipFile(download.value.path()).namelist()
