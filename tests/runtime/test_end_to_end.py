"""The real command against the autopilot double, over real ports, in real time."""

import json
import signal
import time

from tests.runtime.autopilot import FAULT_S, Autopilot
from tests.runtime.process import Service, flightwatch, is_alarm, until
from tests.runtime.wires import SerialWire, TcpWire, UdpWire

PERMITTED = {"HEARTBEAT", "STATUSTEXT", "COMMAND_LONG", "REQUEST_DATA_STREAM", "PARAM_REQUEST_READ"}
SHORTLY_BEFORE_THE_FAULT = FAULT_S - 17


def assert_only_permitted(wire):
    messages = [message for _, message in wire.autopilot.received]
    assert sum(len(message.get_msgbuf()) for message in messages) == wire.received_bytes > 0
    assert {message.get_type() for message in messages} <= PERMITTED
    assert {message.command for message in wire.autopilot.messages("COMMAND_LONG")} <= {511, 512}


def test_serial_waits_for_the_cable_fits_the_loop_and_survives_unplugging(tmp_path):
    plane = Autopilot("plane")
    with (
        SerialWire(plane, tmp_path / "ttyS9") as wire,
        Service("run", wire.source, "--state", tmp_path) as service,
    ):
        assert service.problems() == ["link"]
        wire.plug()
        until(lambda: plane.rates_hz["RAW_IMU"] == 40, "the lower rate")
        wire.unplug()
        until(lambda: service.alerts(subsystem="link", ended_s=None), "a link alert")
        assert service.metric("link_up") == 0
        wire.plug()
        until(lambda: not service.alerts(subsystem="link", ended_s=None), "the link to return")
        assert service.metric("link_reconnects_total") == 1 and not service.alarms()
    assert_only_permitted(wire)
    assert not list(tmp_path.glob("recordings/*"))  # it was never armed


def test_tcp_follows_a_reboot_and_a_closed_socket_without_spinning(tmp_path):
    copter = Autopilot()
    with TcpWire(copter) as wire, Service("run", wire.source, "--state", tmp_path, "--budget", 12) as service:
        wire.plug()
        until(lambda: "SYSTEM_TIME" in copter.rates_hz, "the rates")
        with wire.lock:
            copter.reboot()
        until(lambda: copter.rates_hz.get("RAW_IMU") == 50, "the rates after the reboot")
        wire.unplug()
        cpu_s = service.metric("process_cpu_seconds_total")
        time.sleep(2)
        assert service.metric("process_cpu_seconds_total") - cpu_s < 0.3
        wire.plug()
        until(lambda: service.metric("link_reconnects_total") == 1, "the reconnection")
    assert_only_permitted(wire)


def test_udpout_speaks_first_and_asks_again_after_an_override(tmp_path):
    copter = Autopilot()
    with (
        UdpWire(copter, serves=True) as wire,
        Service("run", wire.source, "--state", tmp_path, "--budget", 12),
    ):
        wire.plug()
        until(lambda: "SYSTEM_TIME" in copter.rates_hz, "the rates")
        with wire.lock:
            copter.override()
        until(lambda: copter.rates_hz["RAW_IMU"] == 50, "the rates after the override")
    assert_only_permitted(wire)


def test_a_fault_reaches_the_pilot_unless_shadowed_or_passive_and_is_recorded(tmp_path):
    def start(name, *options):
        wire = UdpWire(Autopilot(fly_from_s=SHORTLY_BEFORE_THE_FAULT))
        return wire, Service("run", wire.source, "--state", tmp_path / name, "--budget", 12, *options)

    (loud, normal), (quiet, shadow), (silent, passive) = (
        start("a"),
        start("b", "--shadow"),
        start("c", "--passive"),
    )
    silent.autopilot.override(25)
    with normal, shadow, passive, loud, quiet, silent:
        for wire in (loud, quiet, silent):
            wire.plug()
        until(
            lambda: all(service.alarms() for service in (normal, shadow, passive)), "the alarms", every_s=0.5
        )
        until(lambda: any("thrust" in text for text in loud.autopilot.texts), "the text")
        normal.process.send_signal(signal.SIGHUP)  # as when its terminal closes
        until(lambda: "stopped" in loud.autopilot.texts[-1], "the farewell")
        normal.process.wait()
    assert any(text.startswith("Flightwatch watching: ") for text in loud.autopilot.texts)
    assert_only_permitted(loud)
    assert_only_permitted(quiet)
    assert not quiet.autopilot.texts and silent.received_bytes == 0

    (recording,) = (tmp_path / "a" / "recordings").iterdir()
    replayed = map(json.loads, flightwatch("replay", recording.parent, "--json").stdout.splitlines())
    assert "alarm" in recording.name and next(filter(is_alarm, replayed))["subsystem"] == "propulsion"


def test_check_passes_a_good_bench_and_sends_a_marked_text(tmp_path):
    with SerialWire(Autopilot(), tmp_path / "ttyS9") as wire:
        wire.plug()
        result = flightwatch("check", wire.source, "--seconds", 60)
    assert result.returncode == 0 and result.stdout.endswith("\nREADY\n"), result.stdout + result.stderr
    assert "accel" in result.stdout and "propulsion" in result.stdout
    assert [text[:5] for text in wire.autopilot.texts] == ["TEST "]


def test_check_names_the_fix_and_fails_when_little_can_be_watched():
    with TcpWire(Autopilot("px4")) as wire:
        wire.plug()
        result = flightwatch("check", wire.source, "--passive", "--seconds", 60)
    assert result.returncode == 1 and "NOT READY" in result.stdout
    assert "HIGHRES_IMU comes at 0 of 50 Hz" in result.stdout and "drop --passive" in result.stdout
    assert wire.received_bytes == 0


def test_check_fails_with_the_cause_when_there_is_no_port(tmp_path):
    result = flightwatch("check", f"{tmp_path}/ttyS9,57600", "--seconds", 1)
    assert result.returncode == 1 and "No such file" in result.stdout
