"""The record as the service keeps it, and the commands that read and change it."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import groupby
from pathlib import Path

import pytest
from click.testing import CliRunner

from flightwatch.cli.main import cli
from flightwatch.errors import FlightwatchError
from flightwatch.health import keeper
from flightwatch.health.record import RECORD_FILE, HealthRecord
from flightwatch.http.state import ServiceState
from flightwatch.telemetry.samples import AIRFRAME, BOARD_ID, FACTS
from flightwatch.telemetry.streams import STREAMS
from tests.health.flying import alarms_of, flight, new_engine, standing
from tests.http.support import until

_FLY_FOR_EVER = """
import itertools, sys
from pathlib import Path
from flightwatch.http.state import ServiceState
from tests.health.flying import flight, new_engine
from tests.health.test_keeper import feed
state, engine = ServiceState(Path(sys.argv[1]), "test"), new_engine()
for seed in itertools.count():
    feed(state, engine, flight(seed, seconds=20))
    print(len(state.health._record.flights()), flush=True)
"""


@pytest.fixture(autouse=True)
def _quick_polls(monkeypatch):
    monkeypatch.setattr(keeper, "POLL_S", 0.02)


def feed(state, engine, samples):
    """As the runner does."""
    events = []
    for _, second in groupby(samples, lambda sample: int(sample[0])):
        new = engine.feed(second) + state.health.sync(engine)
        state.publish(new)
        events += new
    return events


def serve(folder, *flights):
    """One run of the service, which ends as if it were killed: the engine is not released."""
    with ServiceState(folder, "test") as state:
        until(state.health._has_tried.is_set)
        engine = new_engine()
        return alarms_of([event for samples in flights for event in feed(state, engine, samples)])


def active(folder):
    with ServiceState(folder, "test") as state:
        return [entry.alert.id for entry in state.alerts.active()]


def command(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False, standalone_mode=False)


def lines(*arguments):
    return [json.loads(line) for line in command("health", *arguments, "--json").stdout.splitlines()]


def failing(seconds=70, **options):
    """A motor loses a fifth of its thrust at 25 s, which only this flight's own reference shows."""
    before, after = (flight(1, seconds=seconds, weak=weak, **options) for weak in (None, {3: 0.2}))
    return [old if old[0] < 25 else new for old, new in zip(before, after, strict=True)]


def between(samples, start_s, end_s=1e9):
    facts = [(start_s, name, values) for _, name, values in samples if name == AIRFRAME]
    return facts + [sample for sample in samples if start_s <= sample[0] < end_s]


def test_killed_in_the_air_the_alarm_is_one_alert_and_the_flight_is_one_flight(tmp_path):
    samples = failing(110)
    (alarm,) = serve(tmp_path, between(samples, 0, 40))
    assert active(tmp_path) == [alarm.id]
    (again,) = serve(tmp_path, between(samples, 45))
    assert (again.id, again.ended_s) == (alarm.id, None), "the motor is still weak a minute later"
    (recorded,) = lines(tmp_path)
    assert recorded["airborne_s"] > 80 and len(recorded["alarms"]) == 1


def test_an_alarm_outlasts_a_reboot_and_the_ground_until_a_flight_shows_the_motor_sound(tmp_path):
    (alarm,) = serve(tmp_path, failing(), standing(60))
    with ServiceState(tmp_path, "test") as state:
        engine = new_engine()
        feed(state, engine, standing(60))
        assert state.health.briefing(engine) == [(True, "Flightwatch: inspect before you fly")]
        (closed,) = alarms_of(feed(state, engine, flight(1, seconds=70)))
    assert closed.id == alarm.id and closed.ended_s is not None and active(tmp_path) == []


@pytest.mark.parametrize("service", ["stopped", "waiting", "connected"])
def test_a_repair_closes_its_alarm(tmp_path, service):
    serve(tmp_path, failing(45))
    assert "stays open (propulsion)" in command("repair", "compass", "--state", tmp_path).output
    repair = ("repair", "motor", "--state", tmp_path, "--note", "new bearing")
    if service == "stopped":
        command(*repair)
        assert "open alarm" not in command("health", tmp_path).output
    with ServiceState(tmp_path, "test") as state:
        engine = new_engine()
        if service == "connected":
            feed(state, engine, standing(3))
        if service != "stopped":
            assert state.alerts.active()
            command(*repair)
        until(
            lambda: (
                state.publish(state.health.sync(engine) if service == "connected" else [])
                or not state.alerts.active()
            )
        )
    assert serve(tmp_path, flight(2, seconds=20)) == []
    assert lines(tmp_path)[-1]["repairs"] == ["compass", "motor: new bearing"]


def test_each_board_has_its_own_record_and_alarms_even_if_its_id_comes_late(tmp_path):
    (alarm,) = serve(tmp_path, failing(45, board="aa"))
    other = sorted([*flight(2, seconds=20), (2.5, BOARD_ID, ("bb",))], key=lambda sample: sample[0])
    serve(tmp_path, other)
    assert active(tmp_path) == []
    assert sorted((each["vehicle"], len(each["alarms"])) for each in lines(tmp_path)) == [
        ("aa", 1),
        ("bb", 0),
    ]
    serve(tmp_path, [(0.0, BOARD_ID, ("aa",)), *standing(3)])
    assert active(tmp_path) == [alarm.id]
    with pytest.raises(FlightwatchError, match="say which vehicle"):
        command("repair", "all", "--state", tmp_path)


def test_the_history_of_earlier_runs_finds_a_motor_that_is_weak_from_take_off(tmp_path):
    assert serve(tmp_path, *(flight(seed, seconds=30) for seed in range(5))) == []
    (alarm,) = serve(tmp_path, flight(5, weak={1: 0.15}))
    assert alarm.raised_by == "balance_history"
    with ServiceState(tmp_path, "test") as state:
        until(lambda: state.health.findings)
        assert [each.number for each in state.health.flights(2, "mav1", before=6)] == [4, 5]
        assert "thrust" in state.health.briefing(new_engine())[1][1]


def test_the_record_survives_kill_9(tmp_path):
    for _ in range(2):
        script = [sys.executable, "-c", _FLY_FOR_EVER, tmp_path]
        with subprocess.Popen(script, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE) as process:
            saved = [int(process.stdout.readline()) for _ in range(3)][-1]
            process.kill()
        numbers = [each["number"] for each in lines(tmp_path)]
        assert len(numbers) >= saved > 0 and numbers == list(range(1, len(numbers) + 1))


def test_a_damaged_record_is_kept_and_its_open_alarm_stays_open(tmp_path):
    (alarm,) = serve(tmp_path, failing(45))
    (tmp_path / RECORD_FILE).write_bytes(b"junk" * 1000)
    with pytest.raises(FlightwatchError, match="is damaged"):
        command("health", tmp_path)
    serve(tmp_path, flight(2, seconds=20))
    assert active(tmp_path) == [alarm.id] and len(lines(tmp_path)) == 1
    assert (tmp_path / f"{RECORD_FILE}.damaged-1").read_bytes() == b"junk" * 1000


def test_a_record_from_a_later_release_is_left_alone_and_flights_are_still_served(tmp_path):
    with closing(sqlite3.connect(tmp_path / RECORD_FILE)) as database:
        database.execute("PRAGMA user_version = 2")
    content = (tmp_path / RECORD_FILE).read_bytes()
    with ServiceState(tmp_path, "test") as state:
        until(lambda: "has format 2" in state.problems.get("health_record", ""))
        feed(state, new_engine(), flight(0, seconds=20))
        assert len(state.health.flights()) == 1
    assert (tmp_path / RECORD_FILE).read_bytes() == content


def test_flights_made_while_the_record_could_not_be_read_are_added_to_it(tmp_path):
    serve(tmp_path, flight(0, seconds=20))
    with closing(sqlite3.connect(tmp_path / RECORD_FILE, isolation_level=None)) as database:
        database.execute("PRAGMA user_version = 2")
        with ServiceState(tmp_path, "test") as state:
            until(lambda: "health_record" in state.problems)
            feed(state, new_engine(), flight(1, seconds=20))
            database.execute("PRAGMA user_version = 1")
            until(lambda: not state.problems)
    assert [each.number for each in HealthRecord(tmp_path).flights()] == [1, 2]


def test_a_record_of_format_1_opens(tmp_path):
    with closing(sqlite3.connect(tmp_path / RECORD_FILE)) as database:
        database.executescript(Path(__file__).with_name("record-v1.sql").read_text())
    assert [len(each["findings"]) for each in lines(tmp_path)] == [0, 0, 0, 1]
    (alarm,) = serve(tmp_path, standing(3))
    assert alarm.raised_by == "balance_history"


def write_csv(path, samples):
    rows = {}
    for time, name, values in samples:
        if name not in FACTS:
            rows.setdefault(time, {"time": time}).update(zip(STREAMS[name].channels, values, strict=False))
    path.parent.mkdir(exist_ok=True)
    path.write_text(
        "\n".join(",".join(map(str, row)) for row in (rows[0.0], *map(dict.values, rows.values())))
    )


def test_logs_are_taken_in_order_and_a_finding_uses_no_later_flight(tmp_path):
    for number, shake in ((8, 3), (9, 3), (10, 20), (11, 20)):
        write_csv(tmp_path / "logs" / f"log{number}.csv", flight(number, seconds=20, shake=shake))
    flights = lines(tmp_path / "logs", "--vehicle", "kestrel", "--report", tmp_path / "health.html")
    assert [Path(each["file"]).stem for each in flights] == ["log8", "log9", "log10", "log11"]
    assert [len(each["findings"]) for each in flights] == [0, 0, 1, 1]
    assert flights[2].keys() >= {"file", "vehicle", "started_utc", "airborne_s", "vitals", "findings"}
    assert flights[2]["findings"][0].keys() >= {"subsystem", "channels", "message"}
    assert lines(*(each["file"] for each in flights[2::-1]), "--vehicle", "kestrel") == flights[:3]
    assert "kestrel" in (tmp_path / "health.html").read_text()
    assert "finding: Vibration" in command("health", tmp_path / "logs").output
    assert not any(
        each["findings"] for each in lines(tmp_path / "logs", "--repaired", "propeller", "log10.csv")
    )


def test_logs_with_no_id_in_two_folders_are_two_vehicles_and_a_bad_file_stops_nothing(tmp_path):
    for name in "ab":
        write_csv(tmp_path / name / "log.csv", flight(0, seconds=20))
    (tmp_path / "bad.tlog").write_bytes(b"junk")
    result = command("health", tmp_path, "--json")
    assert result.return_value == 2 and "bad.tlog" in result.stderr and "--vehicle" in result.stderr
    assert len({json.loads(line)["vehicle"] for line in result.stdout.splitlines()}) == 2


def test_a_wrong_part_or_folder_is_refused_with_its_cause(tmp_path):
    with pytest.raises(FlightwatchError, match="did you mean 'motor'"):
        command("repair", "motors", "--state", tmp_path)
    with pytest.raises(FlightwatchError, match="has no health record"):
        command("repair", "motor", "--state", tmp_path)
    assert not list(tmp_path.iterdir())
