import pytest

from flightwatch.http import state as state_module
from flightwatch.http.state import ServiceState
from tests.http.support import PATIENCE_S, program, served


@pytest.fixture
def service(tmp_path, monkeypatch):
    monkeypatch.setattr(state_module, "DEAD_AFTER_S", 1e6)  # nothing keeps beating here
    with ServiceState(tmp_path / "state", "test", "kestrel") as service:
        yield service


@pytest.fixture
def client(service):
    with served(service) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    playwright.expect.set_options(timeout=PATIENCE_S * 1000)
    offline = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    chromium = program("chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=offline)


@pytest.fixture
def page(browser):
    """A test fails if a script throws, or if anything is asked of another machine."""
    context, errors, requests = browser.new_context(has_touch=True), [], []
    context.on("weberror", lambda error: errors.append(error.error))
    context.on("request", lambda request: requests.append(request.url))
    yield context.new_page()
    context.close()
    assert not errors
    assert all(url.startswith(("http://127.0.0.1:", "file:", "data:")) for url in requests)
