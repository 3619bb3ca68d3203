import pytest

from tests.browser.lab import Lab, chromium, jupyter_server


@pytest.fixture(scope="session")
def browser():
    with chromium() as browser:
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
