import socket
import sys
from types import SimpleNamespace

import httpx
import pytest

from flightwatch.errors import FlightwatchError
from flightwatch.http import connections, server
from flightwatch.http.access import MAX_HEAD_BYTES
from flightwatch.http.server import serve
from tests.http.support import fly, served, until

TOKEN = "a-token-for-the-whole-fleet"
PRIVATE = (
    "/",
    "/alerts",
    "/alerts/a1",
    "/alerts/stream",
    "/status",
    "/scores",
    "/metrics",
    "/health/flights",
    "/recordings",
    "/recordings/a/report",
)


@pytest.fixture
def public_address(monkeypatch):
    """The server takes its loopback address for a public one, so that no test listens on a network."""
    public = SimpleNamespace(is_loopback=False, is_unspecified=False)
    monkeypatch.setattr(server, "ipaddress", SimpleNamespace(ip_address=lambda _: public))


@pytest.fixture
def token_file(tmp_path):
    path = tmp_path / "fleet-token"
    path.write_text(f"\ufeff{TOKEN}\r\n", encoding="utf-8")
    return path


def bearer(token):
    return {"authorization": f"Bearer {token}"}


def test_away_from_loopback_all_but_healthz_needs_a_token_that_lasts(service, public_address, capsys, caplog):
    fly(service)
    with served(service) as client:
        token = (service.folder / "token").read_text().strip()
        assert client.get("/healthz").status_code == 200
        for path in (*PRIVATE, "/openapi.json"):
            assert client.get(path).status_code == 401
            assert client.get(path, headers=bearer("wrong")).status_code == 401
    with served(service) as client:
        assert client.get("/status", headers=bearer(token)).status_code == 200
        assert client.get("/", params={"token": token}).status_code == 200
        assert client.get("/status").status_code == 200, "the link leaves a cookie"
    assert (service.folder / "token").stat().st_mode & 0o077 == 0
    assert token not in "".join(capsys.readouterr()) + caplog.text


def test_a_token_with_a_plus_works_as_it_is_typed(service, token_file):
    token_file.write_text("+a+token+as+base64+gives+it+")
    with served(service, token_file=token_file) as client:
        assert client.get("/status?token=+a+token+as+base64+gives+it+").status_code == 200


def test_a_terminal_is_shown_the_link(service, token_file, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with serve(service, ("127.0.0.1", 0), token_file) as url:
        assert f"{url}/?token={TOKEN}" in capsys.readouterr().err


def test_open_lets_anyone_read(service, public_address):
    with served(service, open_access=True) as client:
        assert client.get("/status").status_code == 200


def test_a_provisioned_token_holds_on_loopback_too(service, token_file):
    with served(service, token_file=token_file) as client:
        assert client.get("/status").status_code == 401
        assert client.get("/status", headers=bearer(TOKEN)).status_code == 200


@pytest.mark.parametrize("content", ["", "short", "two words that are long enough"])
def test_a_bad_token_file_is_refused(service, token_file, content):
    token_file.write_text(content)
    with pytest.raises(FlightwatchError, match="must hold one token"), served(service, token_file=token_file):
        pass


def test_a_web_sites_name_does_not_reach_loopback(client):
    assert client.get("/status", headers={"host": "site.invalid"}).status_code == 403
    assert client.get("/status", headers={"host": "localhost:1"}).status_code == 200


def test_writes_and_large_requests_are_refused(client):
    for method in ("POST", "PUT", "PATCH", "DELETE"):
        assert client.request(method, "/alerts").status_code == 405
    assert client.request("GET", "/alerts", content=b"body").status_code == 413
    assert client.get("/alerts", headers={"padding": "x" * 20_000}).status_code in (400, 431)


def test_a_request_that_never_ends_is_cut_off(client):
    with socket.create_connection(("127.0.0.1", client.base_url.port), timeout=30) as connection:
        connection.sendall(b"GET /alerts HTTP/1.1\r\npadding: ".ljust(2 * MAX_HEAD_BYTES + 1, b"x"))
        assert connection.recv(100).startswith(b"HTTP/1.1 400")


def test_the_size_limit_is_of_each_request_and_not_of_its_connection(client):
    answers = [client.get("/status", headers={"padding": "x" * 15_000}) for _ in range(5)]
    assert [answer.status_code for answer in answers] == [200] * 5


def test_a_port_in_use_is_named(service, client):
    port = client.base_url.port
    with (
        pytest.raises(FlightwatchError, match=f"{port}: address already in use"),
        serve(service, ("127.0.0.1", port)),
    ):
        pass


def test_silent_connections_do_not_lock_others_out(client, monkeypatch):
    monkeypatch.setattr(connections, "MAX_CONNECTIONS", 3)
    silent = [socket.create_connection(("127.0.0.1", client.base_url.port), timeout=30) for _ in range(6)]
    assert client.get("/status").status_code == 200
    assert silent[0].recv(1) == b""
    for connection in silent:
        connection.close()


def test_a_client_that_stops_reading_is_reported_and_holds_nobody_up(service, client, monkeypatch):
    monkeypatch.setattr(connections, "SLOW_AFTER_S", 0.05)
    monkeypatch.setattr(connections, "SLOW_SHOWN_S", 2.0)
    fly(service)
    service.recordings.mkdir()
    (service.recordings / "long.tlog").write_bytes(bytes(20_000_000))
    with httpx.stream("GET", client.base_url.join("/recordings/long.tlog"), trust_env=False, timeout=60):
        until(lambda: client.get("/healthz").json()["problems"] == ["slow_client"])
    until(lambda: not service.problems)
