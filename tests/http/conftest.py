import pytest

from flightwatch.http import state as state_module
from flightwatch.http.state import ServiceState
from tests.http.support import served


@pytest.fixture
def service(tmp_path, monkeypatch):
    monkeypatch.setattr(state_module, "DEAD_AFTER_S", 1e6)  # nothing keeps beating here
    with ServiceState(tmp_path / "state", "test", "kestrel") as service:
        yield service


@pytest.fixture
def client(service):
    with served(service) as client:
        yield client
