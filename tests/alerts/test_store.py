"""The alert store, as the service uses it: through the board."""

import json
import random
import shutil
import sqlite3
import subprocess
import sys
import threading
import tracemalloc
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flightwatch.alerts.store import STORE_FILE, AlertStore, Entry, Filter
from flightwatch.http import alert_feed
from flightwatch.http.state import ServiceState
from tests.http.support import alert, closed, evidence, fly, opened, post, until

_PRELUDE = """
import itertools, json, resource, sys
from pathlib import Path
from flightwatch.alerts.store import Filter
from flightwatch.http.state import ServiceState
from tests.http.support import evidence, opened, post, until
board = ServiceState(Path(sys.argv[1]), "test")
"""
_WRITE_FOR_EVER = """
for n in itertools.count():
    post(board, opened(f"{sys.argv[2]}-{n}", evidence()))
    print(board.alerts.newest(Filter(), 1)[0].alert.id, flush=True)
"""
_FILL_THE_DISK = """
limits = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
post(board, opened("while full"))
until(lambda: "store" in board.problems)
print(json.dumps([entry.alert.id for entry in board.alerts.newest(Filter(), 9)]))
resource.setrlimit(resource.RLIMIT_FSIZE, limits)
until(lambda: not board.problems)
"""


def service(script, *arguments):
    command = [sys.executable, "-c", _PRELUDE + script, *map(str, arguments)]
    return subprocess.Popen(command, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE, text=True)


def alerts_of(board):
    return {entry.alert.id: entry.alert for entry in board.alerts.newest(Filter(), 10_000)}


def after_restart(state):
    with ServiceState(state, "test") as board:
        return alerts_of(board)


def test_every_alert_that_was_served_survives_kill_9(tmp_path):
    served = set()
    for run, count in enumerate((3, 40)):
        with service(_WRITE_FOR_EVER, tmp_path, run) as process:
            served |= {process.stdout.readline().strip() for _ in range(count)}
            process.kill()
            served |= set(process.stdout.read().split())
    kept = after_restart(tmp_path)
    assert len(served) >= 43
    assert served <= set(kept)
    assert all(each.ended_s is not None for each in kept.values())


def test_an_alert_left_open_is_closed_at_restart_and_is_otherwise_the_same(tmp_path):
    with ServiceState(tmp_path, "test") as board:
        fly(board, time_s=7.0)
        post(board, opened(evidence=evidence()))
    with ServiceState(tmp_path, "test") as board:
        assert alerts_of(board) == {"a1": alert(ended_s=7.0)}
        assert board.alerts.find("a1")[1] == evidence()
        assert not board.alerts.active()


def test_a_full_disk_hides_no_alert_and_they_are_saved_when_it_has_room(tmp_path):
    with ServiceState(tmp_path, "test") as board:
        post(board, closed("earlier"))
    with service(_FILL_THE_DISK, tmp_path) as process:
        assert json.loads(process.stdout.read()) == ["while full", "earlier"]
    assert process.returncode == 0
    assert set(after_restart(tmp_path)) == {"earlier", "while full"}


def test_a_state_folder_that_cannot_be_made_hides_no_alert(tmp_path):
    (tmp_path / "file").touch()
    with ServiceState(tmp_path / "file" / "state", "test") as board:
        post(board, opened(evidence=evidence()))
        assert board.alerts.find("a1")[1] == evidence()
        assert "memory only" in board.problems["store"]


def test_a_disk_that_hangs_hides_no_alert(tmp_path, monkeypatch):
    answer = threading.Event()
    with ServiceState(tmp_path, "test") as board:
        monkeypatch.setattr(alert_feed, "STALL_S", 0.01)
        monkeypatch.setattr(AlertStore, "save", lambda *_: answer.wait(60))
        board.publish([opened()])
        assert not board.alerts.active(), "an alert is saved before it is served"
        until(lambda: board.beat() or board.alerts.active())
        assert "does not answer" in board.problems["store"]
        answer.set()


def test_a_store_with_a_ruined_header_is_kept_and_its_alerts_are_rescued(tmp_path):
    with ServiceState(tmp_path, "test") as board:
        post(board, *(closed(f"a{n}") for n in range(30)))
    with (tmp_path / STORE_FILE).open("r+b") as file:
        file.write(b"junk" * 100)
    with ServiceState(tmp_path, "test") as board:
        post(board, closed("new"))
        until(lambda: "store_damaged" in board.problems)
        assert "30 alerts rescued" in board.problems["store_damaged"]
    assert len(after_restart(tmp_path)) == 31
    assert (tmp_path / f"{STORE_FILE}.damaged-1").read_bytes().startswith(b"junk")


@pytest.mark.parametrize("seed", range(20))
def test_random_damage_never_stops_new_alerts_or_changes_old_ones(tmp_path, seed):
    with ServiceState(tmp_path, "test") as board:
        post(board, *(opened(f"a{n}", evidence(), ended_s=9.0) for n in range(30)))
    chance, content = random.Random(seed), bytearray((tmp_path / STORE_FILE).read_bytes())
    for _ in range(chance.choice((1, 10, 100))):
        start = chance.randrange(len(content))
        content[start : start + 8] = chance.randbytes(8)
    (tmp_path / STORE_FILE).write_bytes(content[: chance.choice((None, None, len(content) // 2))])
    with ServiceState(tmp_path, "test") as board:
        post(board, closed("new"))
        for alert_id, each in alerts_of(board).items():
            assert each == alert(alert_id, ended_s=9.0)
            assert board.alerts.find(alert_id)[1] in (None, evidence())
        assert "new" in alerts_of(board)


def test_a_store_of_format_1_opens(tmp_path):
    shutil.copy(Path(__file__).with_name("store-v1.sqlite3"), tmp_path / STORE_FILE)
    with ServiceState(tmp_path, "test") as board:
        assert alerts_of(board) == {"a1": alert(ended_s=9.0), "a2": alert("a2", ended_s=10.0)}
        assert board.alerts.find("a1")[1] == evidence()
        assert not board.problems


def test_a_store_from_a_later_release_is_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / STORE_FILE)) as connection:
        connection.execute("PRAGMA user_version = 2")
    content = (tmp_path / STORE_FILE).read_bytes()
    with ServiceState(tmp_path, "test") as board:
        post(board, opened())
        assert "has format 2" in board.problems["store"]
    assert (tmp_path / STORE_FILE).read_bytes() == content


def test_any_text_is_stored_as_it_is(tmp_path):
    with closing(AlertStore(tmp_path / STORE_FILE)) as store:
        store.open()

        @given(st.text(), st.text())
        def round_trip(message, channel):
            entry = Entry(1, 2, 3.0, alert(message=message, channels=(channel,)))
            store.save([entry])
            assert store.entry("a1") == entry

        round_trip()


def test_an_alarm_that_can_still_be_judged_stays_open_at_restart(tmp_path):
    with ServiceState(tmp_path, "test") as board:
        post(board, opened(raised_by="motor_shares"), opened("a2", raised_by="gyro_spikes", severity="info"))
    with ServiceState(tmp_path, "test") as board:
        assert [entry.alert for entry in board.alerts.active()] == [alert(raised_by="motor_shares")]


def test_alerts_are_served_while_a_store_is_salvaged_in_little_memory(tmp_path, monkeypatch):
    with closing(AlertStore(tmp_path / STORE_FILE)) as store:
        store.open()
        store.save(Entry(n, n, 0.0, alert(f"a{n}", ended_s=9.0)) for n in range(600))
        store.save_evidence("a7", evidence())
        store._write("INSERT INTO evidence VALUES (?, zeroblob(1000000))", [(f"b{n}",) for n in range(24)])
        store._write("UPDATE alerts SET record = x'00' WHERE id = 'a599'")
    may_begin, salvage = threading.Event(), AlertStore.salvage
    monkeypatch.setattr(AlertStore, "salvage", lambda store: may_begin.wait(60) and salvage(store))
    with ServiceState(tmp_path, "test") as board:
        board.publish([opened("new")])
        assert [entry.alert.id for entry in board.alerts.active()] == ["new"]
        tracemalloc.start()
        may_begin.set()
        until(lambda: "store_damaged" in board.problems)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert peak < 8e6 and board.alerts.find("a7")[1] == evidence()
    assert len(after_restart(tmp_path)) >= 600
