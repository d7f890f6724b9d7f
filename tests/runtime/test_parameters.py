import random

import pytest

from flightwatch.config import Config
from flightwatch.runtime.facts import BUILD, LastingFacts
from flightwatch.sources.recordings import read_recording
from tests.runtime.autopilot import Autopilot
from tests.runtime.rig import FAST_SERIAL, Rig


def build(samples):
    facts = LastingFacts()
    facts.note(samples)
    return {(name, values) for _, name, values in facts.at(0) if name in BUILD}


def motor_outputs(samples):
    return {values[0] for name, values in build(samples) if name == "output_role" and "motor" in values[1]}


def reads(autopilot):
    return [message.param_id for message in autopilot.messages("PARAM_REQUEST_READ")]


@pytest.mark.parametrize("kind", ["copter", "px4"])
@pytest.mark.parametrize("line_rate", [None, FAST_SERIAL])
def test_the_wiring_is_read_soon_and_each_name_once(kind, line_rate):
    rig = Rig(Autopilot(kind, on_aux=True), line_rate).run(15)
    assert motor_outputs(rig.samples) == {9, 10, 11, 12} and rig.link.settled
    names = reads(rig.run(100).autopilot)
    assert len(names) < 70 and all(names.count(name) <= 1 for name in rig.autopilot.parameters)
    assert reads(rig.run(65).autopilot) == names


def test_a_quadplane_is_known_before_it_flies():
    rig = Rig(Autopilot("quadplane")).run(8)
    assert ("airframe", ("vtol",)) in build(rig.samples) and motor_outputs(rig.samples) == {5, 6, 7, 8}


@pytest.mark.parametrize("kind", ["copter", "px4"])
@pytest.mark.parametrize("armed", [False, True])
def test_reading_stays_within_the_budget(kind, armed):
    before = Rig(Autopilot(kind), passive=True).run(1).bytes_per_s()
    rig = Rig(Autopilot(kind))
    rig.autopilot.armed = armed
    assert max(rig.bytes_per_s(4) for _ in range(5)) - before <= 1500


def test_lost_answers_are_asked_for_again():
    chance, rig = random.Random(1), Rig(Autopilot(on_aux=True), FAST_SERIAL)
    rig.channel = lambda frames: [frame for frame in frames if chance.random() > 0.3]
    assert motor_outputs(rig.run(40).samples) == {9, 10, 11, 12}


def test_a_rewired_vehicle_is_read_again_after_its_reboot():
    rig = Rig(Autopilot(), FAST_SERIAL).run(8)
    rig.autopilot.parameters = Autopilot(on_aux=True).parameters
    rig.autopilot.reboot()
    assert motor_outputs(rig.run(10).samples) == {9, 10, 11, 12}


def test_they_are_read_once_the_transmit_wire_is_mended():
    rig = Rig(Autopilot(on_aux=True), FAST_SERIAL)
    rig.cut_transmit_wire = True
    rig.run(100).cut_transmit_wire = False
    assert motor_outputs(rig.run(20).samples) == {9, 10, 11, 12}
    assert "board_id" in {name for name, _ in build(rig.samples)}


@pytest.mark.parametrize("kind", ["copter", "quadplane", "px4"])
def test_every_recording_of_a_run_describes_the_vehicle_as_the_flight_did(tmp_path, kind):
    rig = Rig(Autopilot(kind, on_aux=True))
    for _ in range(2):
        rig.autopilot.armed = True
        rig.run(20).autopilot.armed = False
        rig.run(2).link.take_records()
        records = rig.run(3).link.take_records()
        (tmp_path / "flight.tlog").write_bytes(rig.link.recording_format.header(records) + records)
        samples = [s for batch in read_recording(tmp_path / "flight.tlog", Config()) for s in batch.samples]
        assert build(samples) == build(rig.samples) and len(motor_outputs(samples)) == 4
        assert {values for _, name, values in samples if name == "armed"} == {(0.0,)}
