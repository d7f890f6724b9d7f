import json
import math
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flightwatch.decision.status import Watch
from flightwatch.http import recording_report
from flightwatch.http import state as state_module
from flightwatch.http.state import LinkStats, ServiceState
from flightwatch.reports.evidence import alert_detail, to_json
from flightwatch.runtime.diagnostics import ERROR, OK, STALE, WARN, diagnostics
from flightwatch_models import DEMO_FLIGHT
from tests.http.support import WATCHED, alert, closed, evidence, fly, opened, post, served, until


def ids(client, **query):
    return [each["id"] for each in client.get("/alerts", params=query).json()["alerts"]]


def test_alerts_have_the_contracts_fields(service, client):
    assert client.get("/alerts").json() == {"alerts": []}
    post(service, opened())
    (served_alert,) = client.get("/alerts").json()["alerts"]
    assert served_alert == alert().to_json()
    assert set(served_alert) == {
        *("id", "vehicle", "flight", "raised_utc", "bundle", "severity", "subsystem", "kind", "channels"),
        *("onset_s", "raised_s", "ended_s", "score", "message", "action", "size", "unit", "raised_by"),
    }


def test_filters_combine(service, client):
    post(
        service,
        opened("a"),
        opened("b", severity="critical", subsystem="gps"),
        opened("c", severity="info", subsystem="link"),
        closed("a"),
    )
    assert ids(client) == ["a", "b", "c"]
    assert ids(client, active=True) == ["b", "c"]
    assert ids(client, active=False) == ["a"]
    assert ids(client, severity=["warning", "critical"]) == ["a", "b"]
    assert ids(client, severity=["warning", "critical"], subsystem="gps") == ["b"]
    assert client.get("/alerts?severity=grave").status_code == 422


def test_pages_reach_every_alert_of_earlier_runs_once(tmp_path):
    with ServiceState(tmp_path, "test") as service:
        post(service, *(closed(f"a{n}", subsystem="gps" if n < 3 else "imu") for n in range(2300)))
    with ServiceState(tmp_path, "test") as service, served(service) as client:
        pages = [client.get("/alerts").json()]
        while cursor := pages[-1].get("next_cursor"):
            post(service, opened(f"new{len(pages)}"))
            pages.append(client.get("/alerts", params={"cursor": cursor}).json())
        assert [len(page["alerts"]) for page in pages] == [1000, 1000, 300]
        assert [each["id"] for page in pages[::-1] for each in page["alerts"]] == [
            f"a{n}" for n in range(2300)
        ]
        assert ids(client, subsystem="gps") == ["a0", "a1", "a2"]
        assert client.get("/alerts/a0").json()["subsystem"] == "gps"


def test_an_alert_keeps_its_evidence_through_updates(service, client):
    post(service, opened(evidence=evidence()), closed(), opened("bare"))
    assert client.get("/alerts/a1").json()["evidence"] == vars(evidence()) | {"limits": [None]}
    assert client.get("/alerts/bare").json()["evidence"] is None
    assert client.get("/alerts/other").status_code == 404


@given(st.lists(st.floats(width=32), min_size=3, max_size=3))
def test_evidence_is_valid_json_and_keeps_the_shape_of_a_signal(signal):
    text = to_json(alert_detail(alert(), replace(evidence(), signals=[signal])))
    (sent,) = json.loads(text, parse_constant=pytest.fail)["evidence"]["signals"]
    finite = [value for value in signal if math.isfinite(value)]
    swing = max(finite, default=0) - min(finite, default=0)
    assert [value is not None for value in sent] == list(map(math.isfinite, signal))
    assert [value for value in sent if value is not None] == pytest.approx(finite, abs=swing / 200, rel=1e-8)


def test_the_state_follows_telemetry_coverage_and_alarms(service, client):
    def state():
        return client.get("/status").json()["state"]

    service.beat()
    assert state() == "not_watching"
    fly(service, subsystems={"imu": Watch("not_watched", 0.0, ("gyro",), "no gyro")})
    assert state() == "not_watching"
    fly(service)
    assert state() == "partial"
    fly(service, subsystems=WATCHED, airborne=False)
    assert state() == "ready"
    fly(service, subsystems=WATCHED)
    assert state() == "healthy"
    post(service, opened("note", severity="info"), opened("w"))
    assert state() == "warning"
    post(service, opened("c", severity="critical"))
    assert state() == "critical"
    post(service, closed("w"), closed("c"))
    assert state() == "healthy"
    assert "earlier alarm" in client.get("/status").json()["summary"]


def test_a_flight_that_was_mostly_missed_is_partial_until_more_is_seen(service, client):
    for time_s in (10.0, 11.0, 41.0):
        fly(service, subsystems=WATCHED, time_s=time_s)
    assert client.get("/status").json()["state"] == "partial"
    for time_s in range(42, 80):
        fly(service, subsystems=WATCHED, time_s=float(time_s))
    answer = client.get("/status").json()
    assert answer["state"] == "healthy" and "30 s of this flight went unwatched" in answer["summary"]


def test_a_vehicle_that_may_be_in_the_air_after_a_gap_is_not_called_ready(service, client):
    fly(service, subsystems=WATCHED)
    for time_s, state in ((60.0, "partial"), (64.0, "ready")):
        fly(service, subsystems=WATCHED, time_s=time_s, segments=2, airborne=False)
        assert client.get("/status").json()["state"] == state


def test_the_autopilots_failsafes_show_until_the_next_flight(service, client):
    events = ((8.0, "Radio failsafe"), (9.0, "Radio failsafe"))
    fly(service, autopilot_events=events)
    fly(service, autopilot_events=events, time_s=11.0, airborne=False)
    assert client.get("/status").json()["notes"] == [
        "The autopilot reported: Radio failsafe, 2 times from 8 s to 9 s"
    ]
    fly(service, autopilot_events=events, time_s=60.0)
    assert client.get("/status").json()["notes"] == []


def test_status_says_what_is_watched_only_while_telemetry_comes(service, client):
    def states():
        return [watch["state"] for watch in client.get("/status").json()["subsystems"].values()]

    fly(service)
    assert states() == ["watched", "degraded", "not_watched", "muted", "not_watched"]
    service.link = LinkStats(up=False)
    assert set(states()) == {"not_watched"}
    assert client.get("/status").json()["state"] == "not_watching"


def test_scores_have_gaps_where_nothing_was_watched(service, client):
    for time_s in (50.0, 1.0, 1.5, 2.0):
        fly(service, time_s=time_s)
    scores = client.get("/scores").json()
    assert scores["times_s"] == [1.0, 2.0]
    assert (scores["scores"]["imu"], scores["scores"]["compass"]) == ([0.5, 0.5], [None, None])


def test_a_dead_engine_is_never_healthy(service, client, monkeypatch):
    def health():
        response = client.get("/healthz")
        return response.status_code, response.json()["status"]

    assert health() == (503, "starting")
    fly(service)
    assert health() == (200, "ok")
    service.set_problem("recorder", "The disk is full")
    assert client.get("/healthz").json() == {"status": "degraded", "problems": ["recorder"]}
    monkeypatch.setattr(state_module, "DEAD_AFTER_S", 0.01)
    until(lambda: health() == (503, "dead"))
    assert client.get("/status").json()["state"] == "not_watching"
    assert "flightwatch_engine_up 0\n" in client.get("/metrics").text


def test_recordings_are_listed_and_downloaded_and_nothing_else_is(service, client):
    assert client.get("/recordings").json() == {"recordings": []}
    service.recordings.mkdir()
    (service.recordings / "flight é.tlog").write_bytes(b"0123456789")
    (service.folder / "token").write_text("secret")
    (service.recordings / "link.tlog").symlink_to(service.folder / "token")
    listed = client.get("/recordings").json()["recordings"]
    assert [(each["name"], each["bytes"]) for each in listed] == [("flight é.tlog", 10)]
    assert client.get("/recordings/flight é.tlog").content == b"0123456789"
    assert client.get("/recordings/flight é.tlog", headers={"range": "bytes=6-"}).content == b"6789"
    for name in ("link.tlog", "..%2Ftoken", "%2E%2E"):
        assert client.get(f"/recordings/{name}").status_code == 404


def test_a_report_that_cannot_be_made_says_why_and_only_one_is_made_at_a_time(service, client, monkeypatch):
    service.recordings.mkdir()
    (service.recordings / "empty.tlog").touch()
    shutil.copy(DEMO_FLIGHT, service.recordings / "flight.tlog")
    assert client.get("/recordings/other.tlog/report").status_code == 404
    with ThreadPoolExecutor(2) as pool:
        answers = list(pool.map(client.get, ["/recordings/empty.tlog/report"] * 2))
    refused, busy = sorted(answers, key=lambda answer: answer.status_code)
    assert (refused.status_code, busy.status_code) == (409, 429)
    assert "is empty" in refused.json()["detail"]
    monkeypatch.setattr(recording_report, "MEMORY_MB", 20)
    assert "more than 20 MB" in client.get("/recordings/flight.tlog/report").json()["detail"]


def test_ros_diagnostics_are_ok_only_for_what_is_watched(service):
    def levels():
        return [each.level for each in diagnostics(service)]

    fly(service, subsystems=WATCHED, airborne=False)
    assert levels() == [OK, OK, OK] and diagnostics(service)[0].values["state"] == "ready"
    fly(service)
    assert levels() == [WARN, OK, WARN, STALE, WARN]
    post(service, opened(severity="critical", action="land now"))
    assert levels()[:2] == [ERROR, ERROR] and diagnostics(service)[0].values["action"] == "land now"
