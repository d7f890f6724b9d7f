import json
import math
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flightwatch.decision.status import Watch
from flightwatch.http import board as board_module
from flightwatch.http.board import Board, LinkStats
from flightwatch.http.documents import alert_detail, to_json
from tests.http.support import alert, closed, evidence, fly, opened, post, served, until


def ids(client, **query):
    return [each["id"] for each in client.get("/alerts", params=query).json()["alerts"]]


def test_alerts_have_the_contracts_fields(board, client):
    assert client.get("/alerts").json() == {"alerts": []}
    post(board, opened())
    (served_alert,) = client.get("/alerts").json()["alerts"]
    assert served_alert == alert().to_json()
    assert set(served_alert) == {
        *("id", "vehicle", "flight", "raised_utc", "bundle", "severity", "subsystem", "kind", "channels"),
        *("onset_s", "raised_s", "ended_s", "score", "message"),
    }


def test_filters_combine(board, client):
    post(
        board,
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
    with Board(tmp_path, "test") as board:
        post(board, *(closed(f"a{n}", subsystem="gps" if n < 3 else "imu") for n in range(2300)))
    with Board(tmp_path, "test") as board, served(board) as client:
        pages = [client.get("/alerts").json()]
        while cursor := pages[-1].get("next_cursor"):
            post(board, opened(f"new{len(pages)}"))
            pages.append(client.get("/alerts", params={"cursor": cursor}).json())
        assert [len(page["alerts"]) for page in pages] == [1000, 1000, 300]
        assert [each["id"] for page in pages[::-1] for each in page["alerts"]] == [
            f"a{n}" for n in range(2300)
        ]
        assert ids(client, subsystem="gps") == ["a0", "a1", "a2"]
        assert client.get("/alerts/a0").json()["subsystem"] == "gps"


def test_an_alert_keeps_its_evidence_through_updates(board, client):
    post(board, opened(evidence=evidence()), closed(), opened("bare"))
    assert client.get("/alerts/a1").json()["evidence"] == vars(evidence())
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


def test_the_state_follows_telemetry_coverage_and_alarms(board, client):
    def state():
        return client.get("/status").json()["state"]

    board.beat()
    assert state() == "not_watching"
    fly(board, subsystems={"imu": Watch("not_watched", 0.0, ("gyro",), "no gyro")})
    assert state() == "not_watching"
    fly(board)
    assert state() == "healthy"
    post(board, opened("note", severity="info"), opened("w"))
    assert state() == "warning"
    post(board, opened("c", severity="critical"))
    assert state() == "critical"
    post(board, closed("w"), closed("c"))
    assert state() == "healthy"
    assert "earlier alarm" in client.get("/status").json()["summary"]


def test_status_says_what_is_watched_only_while_telemetry_comes(board, client):
    def states():
        return [watch["state"] for watch in client.get("/status").json()["subsystems"].values()]

    fly(board)
    assert states() == ["watched", "degraded", "not_watched", "muted", "not_watched"]
    board.link = LinkStats(up=False)
    assert set(states()) == {"not_watched"}
    assert client.get("/status").json()["state"] == "not_watching"


def test_scores_have_gaps_where_nothing_was_watched(board, client):
    for time_s in (50.0, 1.0, 1.5, 2.0):
        fly(board, time_s=time_s)
    scores = client.get("/scores").json()
    assert scores["times_s"] == [1.0, 2.0]
    assert (scores["scores"]["imu"], scores["scores"]["compass"]) == ([0.5, 0.5], [None, None])


def test_a_dead_engine_is_never_healthy(board, client, monkeypatch):
    def health():
        response = client.get("/healthz")
        return response.status_code, response.json()["status"]

    assert health() == (503, "starting")
    fly(board)
    assert health() == (200, "ok")
    board.set_problem("recorder", "The disk is full")
    assert client.get("/healthz").json() == {"status": "degraded", "problems": ["recorder"]}
    monkeypatch.setattr(board_module, "DEAD_AFTER_S", 0.01)
    until(lambda: health() == (503, "dead"))
    assert client.get("/status").json()["state"] == "not_watching"
    assert "flightwatch_engine_up 0\n" in client.get("/metrics").text


def test_recordings_are_listed_and_downloaded_and_nothing_else_is(board, client):
    assert client.get("/recordings").json() == {"recordings": []}
    board.recordings.mkdir()
    (board.recordings / "flight é.tlog").write_bytes(b"0123456789")
    (board.state / "token").write_text("secret")
    (board.recordings / "link.tlog").symlink_to(board.state / "token")
    listed = client.get("/recordings").json()["recordings"]
    assert [(each["name"], each["bytes"]) for each in listed] == [("flight é.tlog", 10)]
    assert client.get("/recordings/flight é.tlog").content == b"0123456789"
    assert client.get("/recordings/flight é.tlog", headers={"range": "bytes=6-"}).content == b"6789"
    for name in ("link.tlog", "..%2Ftoken", "%2E%2E"):
        assert client.get(f"/recordings/{name}").status_code == 404
