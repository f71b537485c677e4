"""The SMS lab's behaviour, read without a browser."""

import csv
import html
import io
import re
import shutil
import threading
import zipfile
from urllib.parse import parse_qs

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from labs import Reader, lab_of, text_of
from support import FILES, HOSTILE_TEXTS, INTERPRETATION, RESULTS, ticket_rows, write_csv

import relulab
from relulab import corpus
from relulab.corpus.withheld import is_withheld
from relulab.kit.state import keys_of
from relulab.text.analysis import lexicon
from relulab.text.controls import library, splices
from relulab.text.controls.state import SmsState
from relulab.text.results import saving
from relulab.text.views.report import report_page


@pytest.fixture
def visit(shipped_copy, monkeypatch):
    """Open a link in a new tab, on a copy of the shipped run or on another folder."""

    def open_link(address="", folder=shipped_copy):
        monkeypatch.setenv("RELULAB_RUN", str(folder))
        return Reader(lab_of("notebook.py"), address)

    return open_link


def value_of(reader, key):
    return html.unescape(re.search(rf'data-key="{key}" value="([^"]*)"', reader.html)[1])


def chosen(reader, key):
    options = re.search(rf'data-key="{key}">(.*?)</select>', reader.html)[1]
    return html.unescape(re.search(r" selected>(.*?)<", options)[1])


def as_csv(rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue().encode()


def test_a_link_gives_the_reference_scores_and_says_which_model_is_on_the_bench(visit):
    assert "score +2.28" in visit("message=prize+meeting").text
    reader = visit("message=prize+meeting&seed=8")
    assert "score −4.12" in reader.text and "On the bench: seed 8" in reader.text and "never occur" in reader.text
    assert reader.press("Back to the saved model").address == "message=prize+meeting"
    assert "seed 5000" in visit("seed=5000").text  # beyond the census, and quick to train


def test_the_first_sum_can_be_done_on_paper_from_what_is_shown(visit):
    shown = visit("message=Claim+your+prize").text
    assert all(
        number in shown for number in ("+2.552", "+2.475", "−0.125", "3.107", "−0.176", "4.90", "+15.05", "rounded")
    )
    assert (round(2.552 + 2.475 - 0.125, 2), round((2.552 + 2.475 - 0.125) * 3.107 - 0.176, 2)) == (4.90, 15.05)


@pytest.mark.parametrize(
    "query",
    "seed=x seed=2.5 neurons=2 neuron=7 epoch=41 example=5159 weights=w0.9:1 weights=c:nan edits=[[5,2,%22%22]] "  # noqa: SIM905
    "method=drop topic=nowhere run=../.. census=777 word=zebra marked=yes compare=/etc sed=8".split(),
)
def test_a_bad_value_gets_a_notice_and_the_default(visit, query):
    reader = visit(query)
    assert reader.notices and reader.address == "" and reader.reply.again is None


@settings(max_examples=120)
@given(st.data())
def test_any_link_draws_a_page_whose_own_link_draws_the_same(shared_lab, data):
    texts = st.sampled_from(
        ["0", "1", "8", "yes", "", "claim", "-1", "0,1", "b0:-9", "scale", "patch", "neuron", "changed"]
    )
    pairs = data.draw(st.dictionaries(st.sampled_from(list(keys_of(SmsState()))), texts, max_size=12))
    topic = data.draw(st.sampled_from(shared_lab.topics)).key
    first = Reader(shared_lab, data.draw(st.sampled_from(["run=main", "run=full"]))).set(**pairs | {"topic": topic})
    again = Reader(shared_lab, first.address)
    assert again.address == first.address and again.html.split('id="dock"')[0] == first.html.split('id="dock"')[0]


@pytest.fixture(scope="module")
def shared_lab():
    return lab_of("notebook.py")


def test_interventions_and_the_list_of_changed_messages(visit):
    reader = visit().set(neurons="1")
    assert "cross-entropy 0.3215 0.6119" in reader.text and "0.3215 0.3224" in reader.set(method="mean").text
    assert "25 messages" in reader.set(neurons="0", method="zero").press("List the 25").text


def test_predict_first_hides_every_answer_and_keeps_its_marking(visit):
    reader = visit("neurons=0&predict=yes")
    for topic in ("neurons", "messages", "workbench"):
        assert "0.3409" not in reader.set(topic=topic, outcome="changed").text and "25 messages" not in reader.text
    assert "Choose what happens" in reader.press("Reveal").notices
    assert "0.3409" not in reader.set(guess_score="falls").set(guess_class="stays").text
    assert (
        "Right: the score falls. ✗ Not so: you said that the class stays, but it flips" in reader.press("Reveal").text
        and "0.3409" in reader.text
    )
    assert "Right: the score falls" in reader.set(split="training").text
    assert "what will happen?" in reader.set(method="mean").text


def test_predict_first_tells_no_effect_that_was_not_guessed(visit):
    reader = visit("neurons=0&predict=yes&guess_score=falls&guess_class=flips&marked=yes&neuron=1")
    unguessed = "0.6119", "0.3224", "0.3388", "nearly a bias"
    for neuron in (0, 1):
        for topic in reader.lab.topics:
            assert not [figure for figure in unguessed if figure in reader.set(topic=topic.key, neuron=neuron).text]
    assert "0.6119" in reader.set(topic="neurons", predict="no").text


def test_the_tabs_are_a_few_questions(shared_lab):
    scene = shared_lab.scene(shared_lab.state_at(""))
    groups = {topic.group for topic in shared_lab.topics if topic.applies(scene)}
    assert len(groups) <= 7 and all(group.endswith("?") for group in groups)


def test_replay_keeps_edited_weights_apart_from_an_epochs_own(visit):
    unedited = re.search(r"cross-entropy (\S+ \S+)", visit("topic=replay&epoch=0").text)[1]
    edited = visit("topic=replay&epoch=0&weights=c:5").text
    assert "epoch 0 final with your weights" in edited and f"cross-entropy {unedited} " in edited


def test_nothing_about_one_upload_reaches_the_next(visit):
    reader = visit("topic=train").act("upload-data", "a.csv", as_csv(ticket_rows()))
    reader.act("upload-test-data", "t.csv", as_csv(ticket_rows(seed=2)))
    reader.set(new_encoding="cp1251").set(new_class_names="a,b", new_positive_label=1)
    reader.act("upload-data", "b.csv", as_csv(ticket_rows(seed=1)))
    assert set(parse_qs(reader.address)) == {"topic", "new_data"}


@pytest.mark.parametrize("part", ["run", "records", "census"])
def test_a_download_is_never_of_another_run_than_the_one_on_screen(visit, shipped_copy, small_run, part):
    reader = visit("topic=train")
    relulab.save_run(small_run, shipped_copy)
    assert reader.act("download", part).reply.download is None and "no longer open" in reader.notices
    assert reader.act("download", part).reply.download and not reader.notices


def test_a_notice_goes_with_its_cause(visit):
    reader = visit("neurons=0&predict=yes")
    assert reader.press("Reveal").notices and not reader.set(guess_score="falls").notices
    assert visit("census=777").notices and not visit("census=777").set(message="claim").notices
    reader = visit("topic=train&new_epochs=1&new_sweep=0").act("train", wait=False)
    assert "still running" in reader.act("census", wait=False).notices
    assert "still running" not in reader.act("tick").notices


def test_runs_that_would_read_the_same_begin_with_what_differs(visit, shipped_copy, tmp_path):
    for name in FILES:
        (shipped_copy / "runs" / "twin").mkdir(parents=True, exist_ok=True)
        shutil.copy(shipped_copy / name, shipped_copy / "runs" / "twin")
    long_start = ["question", "customers", "blocked", "failing", "invoice", "address"]
    for name, count, last in (("a", 120, "now"), ("b", 120, "later"), ("c", 90, "now")):
        data = write_csv(tmp_path / "in.csv", ticket_rows(count))
        settings = relulab.Settings(data=data, positive_label=["urgent"], words=[*long_start, last], epochs=1, sweep=0)
        relulab.save_run(relulab.train_run(settings), shipped_copy / "runs" / name)
    starts = [text.split(":")[0] for key, text in visit().lab.library.choices().items() if key != "full"]
    assert starts == [
        "as opened",
        "with now, 120 messages",
        "with later, 120 messages",
        "with now, 90 messages",
        "in runs/twin",
    ]


def test_edits_survive_the_pickers_and_reach_every_topic(visit):
    reader = visit("topic=editor&message=claim").set(**{"weight-w0-0": "1e0"}).set(**{"weight-c": "0,5"})
    assert parse_qs(reader.address)["weights"] == ["c:0.5,w0.0:1"]
    assert "must be a number" in reader.set(**{"weight-b0": "x"}).notices and value_of(reader, "weight-b0") == "-0.125"
    assert "score +3.15" in reader.set(neuron=1, topic="workbench").text and "2 weights edited" in reader.text
    assert "an exact tie" in reader.set(topic="editor", message="").press("Hand-chosen").text


def test_a_replay_rests_on_the_last_epoch_of_any_seed(visit):
    reader = visit("topic=replay&seed=8").act("play", wait=False)
    assert "at epoch 0 of 40" in reader.text
    assert reader.act("tick").address == "topic=replay&seed=8" and "bias +1.557" in reader.text


def test_a_larger_census_keeps_the_pair_and_needs_its_button(visit, monkeypatch):
    monkeypatch.setattr("relulab.text.controls.models.larger_census_size", lambda _: 1500)
    reader = visit("topic=census&pair=3&seed=5")
    assert "Stop" in reader.act("census", wait=False).text and reader.act("stop").reply.again is None
    assert "1,500 random starts" in reader.press("Train 1,500").text and visit(reader.address).html == reader.html
    assert [value_of(reader.set(topic="pair"), key) for key in ("seed", "pair")] == ["5", "3"]


def test_the_records_are_those_of_the_model_on_the_bench(visit):
    name, content = visit("topic=messages&seed=8").press("records as CSV").reply.download
    claims = [row for row in csv.DictReader(io.StringIO(content.decode("utf-8-sig"))) if row["count_claim"] == "1"]
    assert name == "records-seed8.csv" and float(claims[0]["logit"]) == pytest.approx(1.557, abs=1e-3)


def test_the_table_filters_by_cell_and_by_whole_word(visit, shipped):
    reader = visit("topic=messages")
    assert "103 messages" in reader.press("✗ missed").text and "✓ right" not in reader.text
    texts = [text.lower() for text, _ in shipped.subject.test.messages]
    assert f"{sum('win' in text for text in texts)} messages" in reader.set(outcome=None, search="Win").text
    assert (
        f"{sum('win' in re.findall(r'[a-z0-9_]+', text) for text in texts)} messages"
        in reader.set(whole_words="yes").text
    )


def test_a_page_past_the_tables_end_gets_a_notice_and_the_first(visit):
    reader = visit("topic=messages&outcome=missed&page=12")
    assert "There is no page 12" in reader.notices and reader.address == "topic=messages&outcome=missed"
    assert "page 11 of 11" in reader.set(page=11).text and not reader.notices
    reader = visit("topic=messages&outcome=changed&neurons=0,1&page=2")
    assert "page 2 of" in reader.text and not reader.set(topic="").set(neurons="").set(topic="messages").notices


def test_no_withheld_message_is_shown_until_it_is_revealed(visit, shipped, full_run):
    withheld = [" ".join(text.split())[:45] for text, _ in corpus.parse(corpus.bundled()) if is_withheld(text)]
    kept = "\n".join(" ".join(text.split()) for text, _ in corpus.parse(corpus.bundled()) if not is_withheld(text))
    telltale = [start for start in withheld if start not in kept]
    assert len(withheld) > 200
    pages = [text_of(report_page(run)) for run in (shipped, full_run)]
    for run in ("main", "full"):
        reader = visit(f"run={run}")
        pages += [reader.set(topic=topic.key).text for topic in reader.lab.topics]
        pages += [reader.set(topic="neurons", neuron=neuron).text for neuron in range(8)]
        pages += [reader.set(topic="messages").set(page=number).text for number in range(1, 15)]
    assert not [start for start in telltale if start in "\n".join(pages)]

    number, text = next((at, text) for at, (text, _) in enumerate(shipped.subject.train.messages) if is_withheld(text))
    reader = visit(f"example={number}")
    score = re.search(r"score \S+ –", reader.text)[0]
    assert text[:30] not in reader.text and text[:30] in reader.press("Reveal it").text and score in reader.text


def test_from_the_worst_error_to_the_retraining(visit):
    reader = visit().press("Try a real filter").set(topic="messages")
    assert "What it misses" not in reader.text and "123 of 128" in reader.text
    worst = re.search(r'id="listed".*?example", "(\d+)', html.unescape(reader.html))[1]
    assert "Misjudged" in reader.set(example=worst, topic="words").text and "00000" not in reader.text
    assert "Score −6.63" in reader.text and "Score +" in Reader(reader.lab, reader.address).press("Try adding").text
    reader.press("Which training messages").press("Retrain without")
    assert "Without them the score goes from −6.63" in reader.text and visit(reader.address).html == reader.html


@pytest.fixture
def own_run(tmp_path):
    """Saved in the folder "mine". Each of its messages ends in "secret"."""
    data = write_csv(tmp_path / "in.csv", [(label, f"{text} secret") for label, text in ticket_rows()])
    run = relulab.train_run(
        relulab.Settings(data=data, positive_label=["urgent"], top_words=12, hidden=8, epochs=30, sweep=0)
    )
    relulab.save_run(run, tmp_path / "mine")
    return run


def test_a_link_never_holds_a_users_message(visit, own_run, tmp_path):
    text = own_run.subject.message(7).text
    reader = visit(folder=tmp_path / "mine")
    assert reader.set(message=text).address == "example=7"
    for step in (
        lambda: reader.set(message=f"now {text} please"),
        lambda: reader.set(topic="words").press("Try removing"),
    ):
        assert "secret" not in step().address and visit(reader.address, tmp_path / "mine").html == reader.html
    assert reader.set(message="quite other words").address == "topic=words&message=quite+other+words"
    assert reader.set(message="the secret is my own").address == "topic=words&message=the+secret+is+my+own"
    for pasted in (f" {text}", text.upper().lower() + " and more"):
        assert "example=7&edits=" in reader.set(message="").set(message=pasted).address
    assert reader.set(donor=text).address.endswith("donor=%237")
    reader.set(topic="", neurons="0", method="patch")
    for donor in (f"now {text} please", "now secret please " + text[:12], "#7", "quite other words"):
        assert "secret" not in reader.set(donor=donor).address.replace("now+secret+please", "")
        assert f'data-key="donor" value="{donor}"' in reader.html and not reader.notices
        assert visit(reader.address, tmp_path / "mine").html == reader.html
    assert "donor=%237&donor_edits=" in reader.set(donor=text).set(donor=" ".join(text.split()[2:6])).address
    assert reader.address == reader.set(donor="#99999").address and "no message #99999" in reader.notices
    assert "are gone" in reader.set(run="full").notices


def test_a_users_messages_are_indexed_before_the_first_key_press(visit, own_run, tmp_path):
    reader = visit(folder=tmp_path / "mine")
    subject = reader.lab.library.open("main").subject
    assert lexicon._lexicon.on(subject.vocabulary.cutter, subject.train, subject.test).so_far
    assert "example=7" in reader.set(message=f"{own_run.subject.message(7).text}!").address


@given(st.text("ab c.\n", max_size=30), st.text("ab c.\n", max_size=30))
def test_splices_give_back_the_edited_text(original, changed):
    found = splices.between(original, changed)
    assert splices.fit(original, found) and splices.spliced(original, found) == changed


def test_the_form_starts_from_the_open_run_and_drops_nothing(visit, shipped_copy):
    reader = visit("topic=train").act("upload-data", "mine.csv", as_csv([("kind", "note"), *ticket_rows()]))
    reader.set(new_words="outage, invoice").press("the full preset")
    assert (chosen(reader, "new_data"), value_of(reader, "new_words")) == ("mine.csv", "outage, invoice")
    assert value_of(reader, "new_hidden") == "8" and "mine" not in reader.address
    assert "“Labels to detect”" in reader.press("Train and open").notices and "--" not in reader.notices
    assert "“Neurons” must be a whole number" in reader.set(new_hidden="2.5", new_positive_label=1).act("train").notices
    assert value_of(reader, "new_hidden") == "2.5" and not (shipped_copy / "runs").exists()

    assert (
        "spots urgent messages with 2 word counts and 3 neurons"
        in reader.set(new_hidden=3, new_sweep=2).act("train").text
    )
    assert (
        chosen(reader.set(topic="train"), "run")
        == "mine.csv, outage invoice, 3 neurons, epochs 3, tokenizer shapes, learning rate 0.03, "
        "positive label urgent, 2 seeds"
    )
    assert reader.act("train").address.startswith("run=") and len(list(shipped_copy.glob("runs/*"))) == 1
    assert "with 2 word counts and 4 neurons" in reader.set(new_hidden=4).act("train").text
    for folder in shipped_copy.glob("runs/*"):
        relulab.verify_run(folder)


def test_what_is_typed_during_training_stays_and_both_notices_show(visit):
    reader = visit("topic=train&weights=c:1&new_epochs=1&new_sweep=0").act("train", wait=False).set(new_hidden=7)
    assert value_of(reader, "new_hidden") == "7" and "saved in runs/" in reader.notices and "are gone" in reader.notices


@pytest.mark.parametrize(("module", "stage"), [(saving, "save_under_runs"), (library, "verified")])
def test_the_page_answers_while_a_new_run_is_saved_and_verified(visit, monkeypatch, module, stage):
    reader = visit("topic=train&new_epochs=1&new_sweep=0")
    begun, may_go_on, real = threading.Event(), threading.Event(), getattr(module, stage)

    def held_up(*arguments):
        begun.set()
        assert may_go_on.wait(20)
        return real(*arguments)

    monkeypatch.setattr(module, stage, held_up)
    reader.act("train", wait=False)
    while not begun.wait(0.01):
        reader.act("tick", wait=False)
    assert value_of(reader.set(new_hidden=7, wait=False), "new_hidden") == "7"
    may_go_on.set()
    assert "on the bench" in reader.act("tick").notices


def test_a_new_run_waits_for_a_reader_who_is_typing_elsewhere(visit, own_run, tmp_path):
    form, typed = "topic=train&new_data=corpus&new_epochs=1&new_sweep=0", own_run.subject.message(7).text + " now"
    reader = visit(f"{form}&example=7", tmp_path / "mine").act("train", wait=False).set(topic="", wait=False)
    reader.set(message=typed).set(message=f"{typed}!")
    assert "secret" not in reader.address and f"{typed}!</textarea>" in reader.html
    name = re.search("choose “(.*)” under “Run”", reader.notices)[1]
    key = re.search(rf'<option value="(\w+)">{name}<', reader.html)[1]
    assert "spots spam" in reader.set(run=key).text and "is ready" not in reader.notices

    reader = visit(f"{form}&weights=c:1").act("train", wait=False).set(topic="editor")
    assert "weights=c:1" in reader.address and "is ready" in reader.notices
    assert "run=" in visit(form).act("train", wait=False).set(topic="editor").address


def test_a_word_can_be_given_as_the_page_names_it(visit):
    reader = visit("run=full&topic=editor")
    assert value_of(reader.set(word="FREE"), "word") == "free" and "word" not in reader.set(word=" ").address
    assert value_of(reader.set(word="11-digit number"), "word") == "11-digit number" and not reader.notices


def test_a_label_with_a_comma_can_be_chosen(visit):
    rows = [(label.replace("urgent", "late, lost"), text) for label, text in ticket_rows()]
    reader = visit("topic=train&new_epochs=1&new_sweep=0").act("upload-data", "a.csv", as_csv(rows))
    assert (
        "late, lost (40)" in reader.text
        and "spots late, lost messages" in reader.set(new_positive_label=1).act("train").text
    )


def test_a_run_trained_without_torch_downloads_and_verifies(visit, monkeypatch, tmp_path, shipped):
    for module in ("library", "new_run"):
        monkeypatch.setattr(f"relulab.text.controls.{module}.IN_BROWSER", True)
    monkeypatch.setattr("relulab.kit.browser.keeps_files", lambda: False)
    reader = visit("topic=train&new_sweep=5").act("train")
    assert "many-seed trainer" in reader.notices and "will not be kept" in reader.notices
    zipfile.ZipFile(io.BytesIO(reader.act("download", "run").reply.download.content)).extractall(tmp_path / "got")
    run = relulab.load_run(tmp_path / "got")
    np.testing.assert_allclose(run.subject.network.read, shipped.subject.network.read, atol=1e-3)


def test_damage_is_on_top_is_noticed_and_is_blamed_on_the_right_run(visit, shipped_copy, small_run):
    relulab.save_run(small_run, other := shipped_copy / "runs" / "other")
    reader, whole = visit("topic=train"), (shipped_copy / RESULTS).read_bytes()
    key = re.search(r'value="(\w{8})"', reader.html)[1]
    (other / INTERPRETATION).unlink()
    assert "The other run cannot be verified" in reader.set(compare=key).text and "90.0% right" in reader.text

    (shipped_copy / RESULTS).write_bytes(whole[:99])
    assert "is truncated" in reader.set(theme="dark").text[:200] and "90.0%" not in reader.text
    (shipped_copy / RESULTS).write_bytes(whole)
    assert "90.0% right" in reader.press("Try again").text
    shutil.rmtree(other)
    relulab.save_run(small_run, shipped_copy)
    assert "changed on disk" in reader.set(compare=None).notices and "spots urgent" in reader.text


def test_a_users_text_stays_text_in_every_topic(visit, tmp_path):
    rows = [
        (label, f"{text} {at} {label}") for at in range(5) for label in ("<u>a", '"><s>b') for text in HOSTILE_TEXTS
    ]
    data = write_csv(tmp_path / "<u>in.csv", [("label", "text"), *rows])
    options = {"positive_label": ["<u>a"], "tokenizer": "shapes", "top_words": 9, "sweep": 20}
    relulab.save_run(relulab.train_run(relulab.Settings(data=data, **options)), tmp_path / "odd")
    reader = visit(folder=tmp_path / "odd").act("upload-data", "<u>up.csv", data.read_bytes())
    reader.set(
        message=HOSTILE_TEXTS[0] + "<u>",
        neurons=0,
        method="patch",
        donor="<u>",
        predict="yes",
        search="<u>",
        seed="<u>",
    )
    for topic in reader.lab.topics:
        assert not re.search("<(u|s|script|img)[ >]", reader.html + reader.set(topic=topic.key).html), topic.key
