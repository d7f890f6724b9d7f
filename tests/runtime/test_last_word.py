"""Whatever ends the watching, "watching" is not the last thing that the pilot has read."""

from types import SimpleNamespace

import pytest

from flightwatch.config import Config
from flightwatch.engine import Engine
from flightwatch.inference.bundle import load_bundle
from flightwatch.runtime import runner as runner_module
from flightwatch.runtime.notifier import BLIND, OVERLOADED, TWO_AUTOPILOTS, PilotNotifier
from flightwatch.runtime.runner import Runner
from tests.runtime.autopilot import Autopilot
from tests.runtime.rig import FAST_SERIAL, Rig
from tests.runtime.test_identity import OTHER_AUTOPILOT


class Flight(Rig):
    """The whole loop, in simulated time."""

    def __init__(self, monkeypatch, fly_from_s=30, **options):
        super().__init__(Autopilot(fly_from_s=fly_from_s, on_aux=True), FAST_SERIAL, **options)
        clock = SimpleNamespace(monotonic=lambda: self.now_s, time=lambda: self.now_s)
        monkeypatch.setattr(runner_module, "time", clock)
        self.link.wait = lambda pause_s: None
        self.runner = Runner(self.link, self.board, load_bundle(), Config(), notifier=PilotNotifier())
        self.run(25)

    def serve(self):
        self.runner.step()

    def hear(self, seconds):
        before = len(self.autopilot.texts)
        return self.run(seconds).autopilot.texts[before:]


def claims_motors(texts):
    return any(text.startswith("Flightwatch watching: ") and "motors" in text for text in texts)


@pytest.fixture
def flight(monkeypatch):
    flight = Flight(monkeypatch)
    assert claims_motors(flight.autopilot.texts)
    return flight


def test_silence_is_told_down_the_wire_that_still_works(flight):
    flight.channel = lambda frames: []
    assert flight.hear(4) == flight.hear(31) == [BLIND.text]
    flight.channel = list
    assert claims_motors(flight.hear(25))


def test_silence_on_the_ground_is_told_since_the_vehicle_may_be_armed_by_now(monkeypatch):
    flight = Flight(monkeypatch, fly_from_s=None)
    flight.channel = lambda frames: []
    assert flight.hear(10) == [BLIND.text]
    flight.channel = list
    assert flight.hear(10) == ["Flightwatch: telemetry is back"]


def test_a_second_autopilot_gets_one_last_text(flight):
    flight.neighbours = [OTHER_AUTOPILOT]
    assert flight.hear(3) == [TWO_AUTOPILOTS.text]
    sent = len(flight.sent)
    assert len(flight.run(20).sent) == sent


def test_after_a_stray_heartbeat_the_pilot_hears_that_watching_goes_on(flight):
    flight.pipe.incoming.append(OTHER_AUTOPILOT)
    texts = flight.hear(15)
    assert texts[0] == TWO_AUTOPILOTS.text and claims_motors(texts)


def test_falling_behind_is_told(flight, monkeypatch):
    monkeypatch.setattr(runner_module, "BEHIND_S", -1)
    monkeypatch.setattr(runner_module, "CAUGHT_UP_S", -1)
    assert flight.hear(2) == [OVERLOADED.text]


def test_a_stalled_loop_is_told_and_so_is_its_end(flight):
    flight.runner.report_stall()
    texts = flight.hear(8)
    assert texts[0] == OVERLOADED.text and claims_motors(texts)


def test_a_restarted_engine_is_told_the_wiring_again(flight, monkeypatch):
    fed, feed = [], Engine.feed
    monkeypatch.setattr(Engine, "feed", lambda self, samples: 1 / 0)
    flight.run(0.06)
    monkeypatch.setattr(Engine, "feed", lambda self, samples: fed.extend(samples) or feed(self, samples))
    assert "Flightwatch: detection restarted" in flight.hear(3)
    assert ("output_role", (9, "motor 1")) in [sample[1:] for sample in fed]


def test_passive_says_nothing_even_then(monkeypatch):
    flight = Flight(monkeypatch, passive=True)
    flight.neighbours = [OTHER_AUTOPILOT]
    flight.run(3).runner.finish()
    assert not flight.run(1).sent
