"""Starting a lab in the browser."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from relulab.text.results.locations import RUN_VARIABLE, WORKSPACE_VARIABLE, shipped_folder


def serve(notebook: str, run: Path, workspace: Path, port: int | None, headless: bool) -> int:
    """Serve a notebook on loopback until it is interrupted, and return marimo's exit code."""
    environment = os.environ | {
        RUN_VARIABLE: str(run.resolve()),
        WORKSPACE_VARIABLE: str(workspace.resolve()),
    }
    # marimo keeps caches beside a notebook, and the installed files must stay as they are.
    with tempfile.TemporaryDirectory(prefix="relulab-") as scratch:
        copy = shutil.copy(shipped_folder() / notebook, scratch)
        # -P keeps the user's folder off the import path.
        command = [sys.executable, "-P", "-m", "marimo", "run", copy, "--host", "127.0.0.1", "--no-sandbox"]
        command += ["--port", str(port)] if port else []
        command += ["--headless"] if headless else []
        with subprocess.Popen(command, env=environment) as server:
            try:
                return server.wait()
            except KeyboardInterrupt:
                server.terminate()
                return 0
