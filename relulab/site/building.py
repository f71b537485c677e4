"""From a saved run and the table of labs to a folder that any web host can serve."""

import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from relulab import labs
from relulab.course import handouts, shelf
from relulab.course.lessons import Lesson
from relulab.errors import RelulabError
from relulab.kit.lab import Lab
from relulab.language.features import supply
from relulab.site import fetching, language_model, licences, output, package, packing, pages, previews, scratch
from relulab.site.packing import Files
from relulab.site.runtime import DOWNLOADS, FONTS, ON_DEMAND, cached_runtime
from relulab.site.syllabus import Syllabus
from relulab.text.results.reading import read_run
from relulab.text.results.run import Run
from relulab.text.results.verifying import verified
from relulab.text.views import runs
from relulab.text.views.report import report_page

_WHOLE_COURSE = Syllabus()


def build_site(
    run_folder: Path,
    folder: Path,
    publish_messages: bool = False,
    say: Callable[[str], None] = lambda _: None,
    with_model: bool = True,
    syllabus: Syllabus = _WHOLE_COURSE,
    features_folder: Path | None = None,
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
        features = supply.to_publish(features_folder, publish_messages) if features_folder else None
        with scratch.folder() as checked:  # with no other run, which a page would list
            packing.write_folder(checked, run_files)
            opened = {lab.name: lab.made().opened_on(checked, checked) for lab in labs.LABS}
            lessons = syllabus.lessons(opened)
            fetching.node_program("node")  # before the long part
            runtime = cached_runtime(say)
            model = language_model.packed(say, features) if with_model else {}
            if not model and any(lesson.lab.name == "language" for lesson in lessons):
                say("Warning: the language lab's lessons need Pythia-14M. Use --course to leave them out.")
            say("Drawing the labs.")
            files = program(run_files, shelf.packed(lessons), runtime, model, _titles(run))
            files |= _pages(run, opened, lessons, runtime, bool(model), syllabus.title)
        with output.replacing(folder) as new:
            shutil.copytree(runtime / "public", new / runtime.name)
            packing.write_folder(new, files)
    except OSError as error:
        raise RelulabError(
            f"The site could not be built: {error}. Check that the folder can be written, and that its disk has room."
        ) from error


def _titles(run: Run) -> dict[str, str]:
    """Of the labs. Only the corpus has a credit, and a lecturer's own texts need not be SMS."""
    return pages.TITLES if run.archives.results.dataset.credit else pages.TITLES | {"sms": "The text lab"}


def program(run: Files, course: Files, runtime: Path, model: Files, titles: Mapping[str, str]) -> Files:
    """The scripts, and all that they fetch but the runtime."""
    files: Files = {}

    def added(beginning: str, content: bytes, quickly: bool = False) -> str:
        address = f"{beginning}{packing.fingerprint(content)}.bin"
        files[address] = packing.compressed(content, quickly)
        return address

    bundles = package.bundles(run, course, runtime / "pyodide")
    first = added("relulab-", packing.bundled(bundles.pop(package.FIRST)))
    downloads = {
        name: {"address": f"{runtime.name}/{file}", "size": (runtime / "public" / file).stat().st_size}
        for name, file in DOWNLOADS.items()
    }
    plan = {
        "downloads": downloads | {"relulab": {"address": first, "size": len(files[first])}},
        "titles": titles,
        "worker": f"{runtime.name}/worker.js",
        "editor": f"{runtime.name}/editor.js",
        "fonts": [(family, weight, f"{runtime.name}/{name}-{weight}.woff2") for family, weight, name in FONTS],
        "onDemand": {name: f"{runtime.name}/{file}" for name, file in ON_DEMAND.items()}
        | {name: added(f"parts/{name.split('.')[-1]}-", packing.bundled(each)) for name, each in bundles.items()}
        | {name: added("model/", content, quickly=True) for name, content in model.items()},
    }
    return files | {"site.js": pages.script(plan).encode(), "start.js": packing.template("start.js").encode()}


def _pages(
    run: Run, opened: Mapping[str, Lab[Any]], lessons: list[Lesson], runtime: Path, has_model: bool, title: str
) -> Files:
    pictures = {
        each: previews.picture(opened[each.lab.name], each.head.says("picture") or each.steps[0].link)
        for each in lessons
    }
    written = {
        f"{lab.name}/index.html": pages.lab_page(_titles(run)[lab.name], previews.first_screen(opened[lab.name]))
        for lab in labs.LABS
    }
    written["index.html"] = pages.front_page(pictures, runs.credit(run), title, _titles(run))
    written["report.html"] = report_page(run)
    written["licences.html"] = licences.licences_page(runtime, runs.credit(run), has_model)
    printed = {f"lessons/{each.name}.html": handouts.lesson_page(lessons, each, "..") for each in lessons}
    return printed | {name: html.encode() for name, html in written.items()}
