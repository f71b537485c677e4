"""The real site, built once for all the tests that are marked `site`. conftest.py offers these fixtures to every test.

RELULAB_TEST_SITE names a site that was built already, for the tests to use in its place.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from browser import ROOT, hosting, open_page

GIVEN_CACHE = os.environ.get("RELULAB_CACHE")  # read before conftest.py puts an empty one in its place
AN_EXERCISE = "circles/?lesson=backpropagation&lesson_step=4"


@pytest.fixture(scope="session")
def site_cache(private_cache):
    """The folder that holds the site's runtime and features, for a test that builds a site of its own."""
    return Path(GIVEN_CACHE or os.environ["RELULAB_CACHE"])


@pytest.fixture(scope="session")
def site(tmp_path_factory, site_cache):
    """Its folder. It has the shipped run, every lesson, and Pythia-14M where that can be fetched."""
    if built := os.environ.get("RELULAB_TEST_SITE"):
        return Path(built).resolve()
    folder, path = tmp_path_factory.mktemp("host") / "a-course", tmp_path_factory.mktemp("path")
    shutil.copy(ROOT / "tests" / "unimportable" / "torch.py", path)  # a build must do without it
    environment = os.environ | {"PYTHONPATH": str(path), "RELULAB_CACHE": str(site_cache)}
    subprocess.run([sys.executable, "-m", "relulab", "site", ROOT, "--output", folder], env=environment, check=True)
    return folder


@pytest.fixture
def host(site):
    """A plain server on loopback. Its `address` is the site's."""
    with hosting(site) as server:
        yield server


@pytest.fixture
def visit(browser, host):
    """Opens a link such as `sms/?seed=8` as a new visitor, in Chromium. No request may fail or go to another host."""
    pages = []

    def open_link(link, ready="#topics", **options):
        pages.append(open_page(browser, host.address + link, ready, **options))
        return pages[-1]

    yield open_link
    for page in pages:
        page.context.close()
    assert not [request for page in pages for request in page.outside_requests]
    assert not host.missing
