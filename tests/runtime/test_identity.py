import hashlib

import pytest
from pymavlink.dialects.v20 import ardupilotmega as mav

from flightwatch.errors import FlightwatchError
from flightwatch.runtime.mavlink.signing import read_key
from flightwatch.runtime.notifier import BENCH_TEST
from tests.runtime.autopilot import Autopilot, encode, heartbeat
from tests.runtime.rig import FAST_SERIAL, Rig

KEY = hashlib.sha256(b"open sesame").digest()
OTHER_AUTOPILOT = heartbeat(2, 1, mav.MAV_TYPE_QUADROTOR, mav.MAV_AUTOPILOT_ARDUPILOTMEGA)
USUAL_NEIGHBOURS = [
    heartbeat(1, 191, mav.MAV_TYPE_ONBOARD_CONTROLLER),
    heartbeat(255, 190, mav.MAV_TYPE_GCS),
    heartbeat(1, 154, mav.MAV_TYPE_GIMBAL, mav.MAV_AUTOPILOT_ARDUPILOTMEGA),
    heartbeat(9, 156, mav.MAV_TYPE_ADSB, mav.MAV_AUTOPILOT_GENERIC),
]


def senders(autopilot):
    return {(message.get_srcSystem(), message.get_srcComponent()) for _, message in autopilot.received}


def test_it_joins_the_vehicles_system_as_neither_ground_station_nor_mission_computer():
    autopilot = Rig(Autopilot(system=7)).run(22).autopilot
    assert senders(autopilot) == {(7, 77)}
    beats = autopilot.messages("HEARTBEAT")
    assert {(beat.type, beat.autopilot) for beat in beats} == {
        (mav.MAV_TYPE_GENERIC, mav.MAV_AUTOPILOT_INVALID)
    }
    assert 19 <= len(beats) <= 22


def test_it_works_beside_mavros_and_others_that_claim_to_be_autopilots():
    rig = Rig(Autopilot(), FAST_SERIAL)
    denial_for_mavros = encode(
        mav.MAVLink_command_ack_message(511, mav.MAV_RESULT_DENIED, 0, 0, 1, 191), 1, 1
    )
    rig.neighbours = USUAL_NEIGHBOURS
    rig.pipe.incoming += USUAL_NEIGHBOURS
    rig.channel = lambda frames: [denial_for_mavros] * any(frame[7] == 77 for frame in frames) + frames
    assert rig.run(20).autopilot.requests_for("RAW_IMU") == [50]
    assert senders(rig.autopilot) == {(1, 77)} and not rig.board.problems


def test_a_taken_component_id_is_left_but_its_own_echo_is_not():
    rig = Rig(Autopilot())
    rig.neighbours, rig.echo = [heartbeat(1, 77, mav.MAV_TYPE_GENERIC)], True
    assert senders(rig.run(10).autopilot) == {(1, 78)}


def test_two_autopilots_silence_it_even_after_one_has_gone():
    rig = Rig(Autopilot("plane"))
    rig.neighbours = [OTHER_AUTOPILOT]
    rig.run(5).channel = lambda frames: []
    rig.run(15).link.tell(BENCH_TEST)
    assert not rig.run(1).sent
    assert "--system-id" in rig.board.problems["two_autopilots"]
    assert {reading.batch.vehicle for reading in rig.readings} == {"mav1"}


def test_one_stray_heartbeat_silences_it_only_for_a_moment():
    rig = Rig(Autopilot()).run(5)
    rig.pipe.incoming.append(OTHER_AUTOPILOT)
    assert "two autopilots" in rig.run(2).link.send_blocker
    assert not rig.run(6).link.send_blocker and not rig.board.problems


def test_a_pinned_autopilot_is_followed_whoever_spoke_first():
    rig = Rig(Autopilot(system=5), system_id=5)
    rig.neighbours = [OTHER_AUTOPILOT]
    rig.pipe.incoming.append(OTHER_AUTOPILOT)
    assert senders(rig.run(8).autopilot) == {(5, 77)} and not rig.board.problems
    assert {message.target_system for message in rig.autopilot.messages("COMMAND_LONG")} == {5}
    assert {reading.batch.vehicle for reading in rig.readings} == {"mav5"}


def test_a_wrong_pin_is_named():
    rig = Rig(Autopilot(), system_id=5).run(5)
    assert not rig.sent and "the autopilot there is 1" in rig.board.problems["link"]


def test_noise_suggests_the_baud_rate():
    rig = Rig(Autopilot())
    rig.channel = lambda frames: [bytes(range(200))]
    assert "baud rate" in rig.run(5).board.problems["link"]


def test_signing_follows_the_autopilots_clock_when_ours_is_years_behind():
    rig = Rig(Autopilot(key=KEY), FAST_SERIAL, signing_key=KEY).run(8)
    assert rig.autopilot.rates_hz["RAW_IMU"] == 50
    assert all(message.get_signed() for _, message in rig.autopilot.received) and not rig.board.problems


@pytest.mark.parametrize(("key", "hint"), [(None, "give --signing-key"), (bytes(32), "another key")])
def test_a_missing_or_wrong_key_is_named_and_listening_goes_on(key, hint):
    rig = Rig(Autopilot("plane", key=KEY), signing_key=key).run(8)
    assert hint in rig.board.problems["signing"]
    assert rig.autopilot.rates_hz["RAW_IMU"] == 1
    assert any(reading.batch.samples for reading in rig.readings)


@pytest.mark.parametrize(
    "content", [b"open sesame", b"\xef\xbb\xbfopen sesame\r\n", KEY.hex().upper().encode() + b"\n", KEY]
)
def test_key_files(tmp_path, content):
    (tmp_path / "key").write_bytes(content)
    assert read_key(tmp_path / "key") == KEY


@pytest.mark.parametrize("content", [b"", b"two\nlines", b"x" * 5000])
def test_bad_key_files(tmp_path, content):
    (tmp_path / "key").write_bytes(content)
    with pytest.raises(FlightwatchError, match="must hold a passphrase"):
        read_key(tmp_path / "key")
