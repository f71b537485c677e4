"""The offline report, in Chromium with the network blocked."""

from support import HOSTILE_TEXTS, RESULTS, ROOT, write_csv

from relulab.kit.records import sha256


def opened(browser, path):
    page, requests = browser.new_context(offline=True).new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri(), wait_until="networkidle")
    assert requests == [path.as_uri()]
    return page


def test_the_report_is_one_file_with_every_part(command, browser, tmp_path):
    assert command("report", ROOT).status == 0
    page = opened(browser, tmp_path / "report.html")
    text = page.inner_text("body")
    for part in (
        "--epochs 40 --seed 42",
        "90.0% right",
        "0.6189",
        "+2.552",
        "nearly a bias",
        "0.6119",
        "0.3212",
        "both silent",
        "nearly linear",
        "Where is it wrong?",
        "Withheld",
    ):
        assert part in text
    assert sha256((ROOT / RESULTS).read_bytes()) in text
    assert page.evaluate("document.images[0].naturalWidth") > 0
    assert page.pdf().startswith(b"%PDF")


def test_a_users_text_stays_text_in_the_report(command, browser, tmp_path):
    rows = [
        (label, f"{text} {at} {label}")
        for at in range(5)
        for label in ("<u>a", '"><s>b')
        for text in HOSTILE_TEXTS[::2]
    ]
    data = write_csv(tmp_path / "in & out.csv", [("label", "text"), *rows])
    options = ("--positive-label", "<u>a", "--tokenizer", "shapes", "--top-words", 9, "--sweep", 20)
    assert command("train", "--data", data, *options).status == command("report").status == 0
    page = opened(browser, tmp_path / "report.html")
    assert page.locator("u, s, script, a[href^=http], img:not([src^=data])").count() == 0
    assert "<u>a" in page.inner_text("#headline")


def test_a_run_that_fails_gets_no_report(command, shipped_copy, tmp_path):
    (shipped_copy / RESULTS).unlink()
    assert command("report", shipped_copy).status == 1 and not (tmp_path / "report.html").exists()
