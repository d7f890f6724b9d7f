from itertools import islice

from flightwatch.alerts.alert import AlertEvent
from flightwatch.http import stream
from flightwatch.http.state import ServiceState
from tests.http.support import alert, closed, events_of, opened, post, served, until


def resume(client, last_id, count):
    with client.stream("GET", "/alerts/stream", headers={"last-event-id": last_id}) as response:
        return [(name, each["id"]) for _, name, each in islice(events_of(response), count)]


def test_a_client_that_comes_back_misses_nothing(service, client):
    post(service, opened("before"))
    with client.stream("GET", "/alerts/stream") as response:
        assert response.headers["content-type"].startswith("text/event-stream")
        post(service, opened("a"))
        last_id, name, sent = next(events_of(response))
    assert (name, sent) == ("opened", alert("a").to_json())
    post(service, AlertEvent("updated", alert("a", score=3.0)), opened("b"), closed("a"))
    assert resume(client, last_id, 3) == [("updated", "a"), ("opened", "b"), ("closed", "a")]


def test_a_stream_resumes_across_a_restart(tmp_path):
    with ServiceState(tmp_path, "test") as service:
        post(service, closed("seen"))
        last_id = str(service.alerts.revision)
        post(service, *(closed(f"a{n}") for n in range(1500)), opened("left open"))
    with ServiceState(tmp_path, "test") as service, served(service) as client:
        post(service, opened("new"))
        missed = [("closed", f"a{n}") for n in range(1500)] + [("closed", "left open"), ("opened", "new")]
        assert resume(client, last_id, len(missed)) == missed


def test_stream_clients_are_capped_and_leave_their_place(client, monkeypatch):
    def answer():
        with client.stream("GET", "/alerts/stream") as response:
            return response.status_code

    monkeypatch.setattr(stream, "MAX_STREAMS", 1)
    with client.stream("GET", "/alerts/stream"):
        assert answer() == 429
    until(lambda: answer() == 200)
