"""From a saved run and the table of labs to a folder that any web host can serve."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from relulab import labs
from relulab.attention import loading
from relulab.errors import ModelError, RelulabError
from relulab.site import fetching, licences, notebooks, output, package, packing, pages
from relulab.site.in_browser import NOTEBOOKS
from relulab.site.packing import Files
from relulab.site.runtime import DOWNLOADS, FONTS, ON_IMPORT, cached_runtime
from relulab.text.results.reading import read_run
from relulab.text.results.run import Run
from relulab.text.results.verifying import verified
from relulab.text.settings import Settings
from relulab.text.views import runs
from relulab.text.views.report import report_page

_SHIPPED = Settings(sweep=1000)  # known by its settings, because training in a checkout replaces its files


def build_site(
    run_folder: Path,
    folder: Path,
    publish_messages: bool = False,
    say: Callable[[str], None] = lambda _: None,
    with_model: bool = True,
) -> None:
    """Verify the run in `run_folder`, and put a site in the place of `folder`."""
    try:
        output.check_replaceable(folder)
        run_files, archives = read_run(run_folder)  # once only: a later save there must not be published unchecked
        run = verified(archives)
        if run.settings.data and not publish_messages:
            raise RelulabError(
                "This run holds your own messages, and anyone who can open the site could read all of them. "
                "Add --publish-messages if they may be public."
            )
        fetching.node_program("node")  # before the long part
        with output.replacing(folder) as new:
            runtime = cached_runtime(say)
            model = _language_model(say) if with_model else {}
            say("Drawing the labs.")
            shutil.copytree(runtime / "public", new / runtime.name)
            packing.write_folder(
                new, _program(run_files, runtime, model) | _pages(run, run_files, runtime, bool(model))
            )
    except OSError as error:
        raise RelulabError(
            f"The site could not be built: {error}. Check that the folder can be written, and that its disk has room."
        ) from error


def _language_model(say: Callable[[str], None]) -> Files:
    try:
        return loading.for_the_site()
    except ModelError as error:
        say(f"Warning: the site will have the toy transformer, but no real one. {error}")
        return {}


def _program(run_files: Files, runtime: Path, model: Files) -> Files:
    scripts = {f"{NOTEBOOKS}/{lab.name}.py": notebooks.as_script(lab) for lab in labs.LABS}
    code = package.files_for(scripts.values()) | {name: script.encode() for name, script in scripts.items()}
    contents = packing.compiled(code, runtime / "pyodide") | {name: code[name] for name in package.SHOWN_AS_SOURCE}
    # The run lies where an installation has its own.
    contents |= {f"relulab/shipped/{name}": content for name, content in run_files.items()}
    own = packing.compressed(packing.bundled(contents))
    address = f"relulab-{packing.fingerprint(own)}.bin"
    downloads = {
        name: {"address": f"{runtime.name}/{file}", "size": (runtime / "public" / file).stat().st_size}
        for name, file in DOWNLOADS.items()
    }
    pieces = {name: f"model/{packing.fingerprint(content)}.bin" for name, content in model.items()}
    plan = {
        "downloads": downloads | {"relulab": {"address": address, "size": len(own)}},
        "worker": f"{runtime.name}/worker.js",
        "fonts": [(family, weight, f"{runtime.name}/{name}-{weight}.woff2") for family, weight, name in FONTS],
        "onDemand": {f"import/{name}": f"{runtime.name}/{name}.bin" for name in ON_IMPORT} | pieces,
    }
    return {pieces[name]: packing.compressed(content, quickly=True) for name, content in model.items()} | {
        address: own,
        "site.js": pages.script(plan).encode(),
        "start.js": packing.template("start.js").encode(),
    }


def _pages(run: Run, run_files: Files, runtime: Path, has_model: bool) -> Files:
    with tempfile.TemporaryDirectory(prefix="relulab-") as checked:
        packing.write_folder(Path(checked), run_files)
        screens = {lab: notebooks.first_screen(lab, Path(checked)) for lab in labs.LABS}
    lessons = dict.fromkeys(lab.lesson for lab in screens)
    lesson = "\n\n".join((labs.shipped_folder() / path).read_text(encoding="utf-8") for path in lessons)
    pictures = {lab: screen.picture for lab, screen in screens.items()}
    written = {f"{lab.name}/index.html": pages.lab_page(lab.title, screen) for lab, screen in screens.items()} | {
        "index.html": pages.front_page(pictures, lesson, run.settings == _SHIPPED, runs.credit(run)),
        "report.html": report_page(run),
        "licences.html": licences.licences_page(runtime, runs.credit(run), has_model),
    }
    return {name: html.encode() for name, html in written.items()}
