"""Installing as a user would, in a new environment outside the checkout."""

import subprocess
import sys

import pytest
from browser import go_to, open_page, serving, settled
from playwright.sync_api import expect
from support import ROOT, snapshot, write_tickets

pytestmark = pytest.mark.install


def run(*command, cwd):
    done = subprocess.run([*map(str, command)], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_relulab_works_offline(source, tmp_path, browser):
    work, scripts = tmp_path / "work", tmp_path / "env" / "bin"
    work.mkdir()
    target = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT, cwd=work)
        (target,) = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "venv", scripts.parent, cwd=work)
    run(scripts / "pip", "install", "--no-compile", "-c", ROOT / "constraints.txt", target, cwd=work)
    (package,) = scripts.parent.glob("lib/*/site-packages/relulab")
    assert not (package.parent / "notebook.py").exists() and (package / "shipped" / "lessons" / "glossary.md").exists()

    def installed_files():
        return {name: content for name, content in snapshot(package).items() if "__pycache__" not in name}

    before, relulab = installed_files(), scripts / "relulab"
    labs = (
        ([], "Probes", "0.598"),
        (["--circles"], "Luck", "39 of 500"),
        (["--superposition"], "Census", "pentagon"),
        (["--attention"], "Heads", "induction"),
    )
    for options, topic, text in labs:
        with serving([relulab, "open", *options], cwd=work) as address:
            page = go_to(settled(open_page(browser, address)), topic)
            expect(page.locator(".rl-section")).to_contain_text(text)
            page.context.close()
    assert installed_files() == before and not list(work.iterdir())

    assert "928/1,031" in run(relulab, "train", "--offline", cwd=work)
    assert "Verified" in run(relulab, "verify", cwd=work)
    assert "25 of 128" in run(scripts / "python", "-m", "relulab", "show", cwd=work)
    assert "+15.05" in run(relulab, "explain", "Claim your prize", cwd=work)
    assert "report.html" in run(relulab, "report", cwd=work)
    tickets = write_tickets(tmp_path / "tickets.csv")
    assert "urgent recall" in run(relulab, "train", "--data", tickets, "--positive-label", "urgent", cwd=work)
