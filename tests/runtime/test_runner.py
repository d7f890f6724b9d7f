import time

import pytest

from flightwatch.config import Config
from flightwatch.engine import Engine
from flightwatch.http.documents import health
from flightwatch.http.state import ServiceState
from flightwatch.inference.bundle import load_bundle
from flightwatch.runtime import runner as runner_module
from flightwatch.runtime.playback import Playback
from flightwatch.runtime.runner import EngineDiedError, Runner
from flightwatch.runtime.source import Reading
from flightwatch.sources.recordings import read_recording
from flightwatch_models import DEMO_FLIGHT


class Flight(Playback):
    """The demo flight with no waiting, which can claim that its data has lain unread."""

    lag_s = 0.0
    ended = False

    def __init__(self):
        super().__init__(read_recording(DEMO_FLIGHT, Config()), speed=1e12)

    def wait(self, pause_s):
        pass

    def read(self, now_s):
        reading = super().read(now_s)
        self.ended = reading is None
        return reading and Reading(reading.batch, now_s - self.lag_s)


@pytest.fixture
def running():
    flight, board = Flight(), ServiceState(None, "test")
    runner = Runner(flight, board, load_bundle(), Config())
    for _ in range(10):
        runner.step()
    assert health(board).status == "ok"
    return flight, board, runner


def alarms_at_the_end(flight, board, runner):
    while not flight.ended:
        runner.step()
    return [entry.alert.subsystem for entry in board.alerts.active() if entry.alert.is_alarm]


def test_when_behind_it_skips_counts_and_goes_on(running):
    flight, board, runner = running
    for flight.lag_s in (4.0, 6.0, 3.0, 0.5):
        runner.step()
    assert board.scoring.skipped == 2000 and health(board).problems == ["behind"]
    assert alarms_at_the_end(*running) == ["propulsion"]


def test_a_jump_of_the_wall_clock_shows_and_changes_nothing(running, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: time.monotonic() + 1e6)
    assert alarms_at_the_end(*running) == ["propulsion"]
    assert health(running[1]).problems == ["clock"]


def test_a_passing_problem_clears(running, monkeypatch):
    flight, board, runner = running
    monkeypatch.setattr(runner_module, "_PASSING_PROBLEM_S", 0)
    for flight.lag_s in (6.0, 0.0):
        runner.step()
    alarms_at_the_end(*running)
    assert board.scoring.skipped and not board.problems


def test_an_engine_that_crashes_once_is_replaced(running, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Engine, "feed", lambda self, samples: 1 / 0)
        running[2].step()
    assert health(running[1]).problems == ["engine_restarted"]
    assert alarms_at_the_end(*running) == ["propulsion"]


def test_an_alarm_outlives_the_engine_that_raised_it(monkeypatch):
    flight, board = Flight(), ServiceState(None, "test")
    runner = Runner(flight, board, load_bundle(), Config())
    while not (before := [entry.alert.id for entry in board.alerts.active()]):
        runner.step()
    with monkeypatch.context() as patch:
        patch.setattr(Engine, "feed", lambda self, samples: 1 / 0)
        runner.step()
    alarms_at_the_end(flight, board, runner)
    assert [entry.alert.id for entry in board.alerts.active()] == before


def test_an_engine_that_keeps_crashing_is_never_healthy(running, monkeypatch):
    monkeypatch.setattr(Engine, "feed", lambda self, samples: 1 / 0)
    with pytest.raises(EngineDiedError):
        alarms_at_the_end(*running)
    assert health(running[1]).status == "dead"
