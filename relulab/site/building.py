"""From a saved run and the table of labs to a folder that any web host can serve."""

import shutil
from collections.abc import Callable
from pathlib import Path

import relulab
from relulab import labs
from relulab.errors import RelulabError
from relulab.site import fetching, output, packing
from relulab.site.first_screen import first_screen
from relulab.site.index_page import index_page
from relulab.site.lab_page import lab_page
from relulab.site.packing import Files
from relulab.site.runtime import cached_runtime
from relulab.text.results.schema import FILES
from relulab.text.views.report import report_page

_OPENS_THE_RUN = "sms"
_SHIPPED = relulab.Settings(sweep=1000)  # known by its settings, because training in a checkout replaces its files
_ONLY_FOR_INSTALLATIONS = ("__main__.py", "cli/", "launch.py", "shipped/", "site/")


def build_site(
    run_folder: Path, folder: Path, publish_messages: bool = False, say: Callable[[str], None] = lambda _: None
) -> None:
    """Verify the run in `run_folder`, and put a site in the place of `folder`."""
    try:
        output.check_replaceable(folder)
        run = relulab.load_run(run_folder)
        if run.settings.data and not publish_messages:
            raise RelulabError(
                "This run holds your own messages, and anyone who can open the site could read all of them. "
                "Add --publish-messages if they may be public."
            )
        fetching.node_program("node")  # before the long part
        with output.replacing(folder) as new:
            runtime = cached_runtime(say)
            say("Drawing the labs.")
            shutil.copytree(runtime / "public", new / runtime.name)
            packing.write_folder(new, _own_files(run_folder, run.settings == _SHIPPED, runtime))
            (new / "report.html").write_text(report_page(run), encoding="utf-8")
            (new / ".nojekyll").touch()  # or GitHub Pages would drop marimo's files that begin with _
    except OSError as error:
        raise RelulabError(
            f"The site could not be built: {error}. Check that the folder can be written, and that its disk has room."
        ) from error


def _own_files(run_folder: Path, has_shipped_run: bool, runtime: Path) -> Files:
    shipped = labs.shipped_folder()
    archives = {name: (run_folder / name).read_bytes() for name in FILES}
    package = _download("relulab", packing.compiled(_package(), runtime / "pyodide", keep_source=True))
    # In the browser, the site's run lies where an installation has the shipped one.
    run = _download("run", {f"relulab/shipped/{name}": content for name, content in archives.items()})

    files, pictures = package | run, {}
    for lab in labs.LABS:
        notebook = shipped / lab.notebook
        screen = first_screen(notebook, run_folder)
        downloads = package | run if lab.name == _OPENS_THE_RUN else package
        code = lab.only_the_lab()
        files[f"{lab.name}/index.html"] = lab_page(lab.title, code, screen, runtime, downloads).encode()
        files[f"{lab.name}/favicon.ico"] = (runtime / "favicon.ico").read_bytes()  # marimo asks for it there
        pictures[lab] = screen.picture
    lessons = dict.fromkeys(lab.lesson for lab in pictures)
    lesson = "\n\n".join((shipped / path).read_text(encoding="utf-8") for path in lessons)
    return files | {"index.html": index_page(pictures, lesson, has_shipped_run).encode()}


def _package() -> Files:
    """relulab's own files. They keep their source, because the labs show parts of it."""
    files = packing.read_folder(Path(relulab.__file__).parent)
    return {f"relulab/{name}": files[name] for name in files if not name.startswith(_ONLY_FOR_INSTALLATIONS)}


def _download(name: str, files: Files) -> Files:
    content = packing.compressed(packing.zipped(files))
    return {f"{name}-{packing.fingerprint(content)}.bin": content}
