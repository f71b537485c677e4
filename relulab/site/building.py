"""From a saved run and the table of labs to a folder that any web host can serve."""

import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from relulab import labs
from relulab.course import answers, handouts, shelf
from relulab.course.lessons import Lesson, parse
from relulab.errors import RelulabError
from relulab.kit.lab import Lab
from relulab.site import fetching, language_model, licences, output, package, packing, pages, previews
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
    own_lessons: Sequence[Path] = (),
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
        with tempfile.TemporaryDirectory(prefix="relulab-") as checked:  # with no other run, which a page would list
            packing.write_folder(Path(checked), run_files)
            opened = {lab.name: lab.made().opened_on(Path(checked), Path(checked)) for lab in labs.LABS}
            lessons, lesson_files = _course(own_lessons, opened)
            fetching.node_program("node")  # before the long part
            with output.replacing(folder) as new:
                runtime = cached_runtime(say)
                model = language_model.packed(say) if with_model else {}
                say("Drawing the labs.")
                shutil.copytree(runtime / "public", new / runtime.name)
                packing.write_folder(new, _program(run_files | lesson_files, runtime, model))
                packing.write_folder(new, _pages(run, opened, lessons, runtime, bool(model)))
    except OSError as error:
        raise RelulabError(
            f"The site could not be built: {error}. Check that the folder can be written, and that its disk has room."
        ) from error


def _course(paths: Sequence[Path], opened: Mapping[str, Lab[Any]]) -> tuple[list[Lesson], Files]:
    """The lessons in their order, and their files. A lecturer's own are worked out first, to find faults."""
    texts, own = [shelf.text_of(path) for path in paths], []
    files = {f"lessons/{path.name}": path.read_bytes() for path in shelf.folder().glob("*.md")}
    for number, (path, text) in enumerate(zip(paths, texts, strict=True), 901):
        own.append(lesson := parse(text, path.name))
        answers.check(lesson, opened[lesson.lab.name])
        files[f"lessons/{number}-{lesson.name}.md"] = text.encode(errors="replace")
    return shelf.course(own), files


def _program(shipped: Files, runtime: Path, model: Files) -> Files:
    scripts = {f"{NOTEBOOKS}/{lab.name}.py": lab.script() for lab in labs.LABS}
    code = package.files_for(scripts.values()) | {name: script.encode() for name, script in scripts.items()}
    contents = packing.compiled(code, runtime / "pyodide") | {name: code[name] for name in package.SHOWN_AS_SOURCE}
    # The run and the lessons lie where an installation has its own.
    contents |= {f"relulab/shipped/{name}": content for name, content in shipped.items()}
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
        "editor": f"{runtime.name}/editor.js",
        "fonts": [(family, weight, f"{runtime.name}/{name}-{weight}.woff2") for family, weight, name in FONTS],
        "onDemand": {f"import/{name}": f"{runtime.name}/{name}.bin" for name in ON_IMPORT} | pieces,
    }
    return {pieces[name]: packing.compressed(content, quickly=True) for name, content in model.items()} | {
        address: own,
        "site.js": pages.script(plan).encode(),
        "start.js": packing.template("start.js").encode(),
    }


def _pages(run: Run, opened: Mapping[str, Lab[Any]], lessons: list[Lesson], runtime: Path, has_model: bool) -> Files:
    pictures = {
        each: previews.picture(opened[each.lab.name], each.head.says("picture") or each.steps[0].link)
        for each in lessons
    }
    written = {
        f"{lab.name}/index.html": pages.lab_page(lab.title, previews.first_screen(opened[lab.name]))
        for lab in labs.LABS
    }
    written["index.html"] = pages.front_page(pictures, run.settings == _SHIPPED, runs.credit(run))
    written["report.html"] = report_page(run)
    written["licences.html"] = licences.licences_page(runtime, runs.credit(run), has_model)
    printed = {f"lessons/{each.name}.html": handouts.lesson_page(lessons, each, "..") for each in lessons}
    return printed | {name: html.encode() for name, html in written.items()}
