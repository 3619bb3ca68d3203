import os
from contextlib import ExitStack
from pathlib import Path
from subprocess import CalledProcessError

import pytest
from playwright.sync_api import Error

from tests.browser.lab import Lab, chromium, jupyter_server


@pytest.fixture(scope="session")
def browser():
    with ExitStack() as stack:
        try:
            browser = stack.enter_context(chromium())
        except (CalledProcessError, Error) as error:
            if os.environ.get("CI"):
                raise
            pytest.skip(f"Chromium is not on PATH, and could not be installed or started: {error}")
        yield browser


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with jupyter_server(tmp_path_factory.mktemp("jupyter")) as server:
        yield server


@pytest.fixture
def lab(request, server, browser):
    """A fresh page and kernel. Parametrise it indirectly with Playwright's context options."""
    lab = Lab(server, browser, **getattr(request, "param", {}))
    yield lab
    lab.close()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(pytest.mark.browser)
