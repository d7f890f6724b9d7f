"""`flightwatch run` and `flightwatch demo` as processes."""

import json
import os
import random
import shutil
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from flightwatch_models import DEMO_FLIGHT
from tests.runtime.autopilot import FAULT_S
from tests.runtime.process import Service, flightwatch, is_alarm, until
from tests.runtime.sender import Sender, frames_between

TIMES = ("onset_s", "raised_s")
AROUND_THE_FAULT = (FAULT_S - 20, FAULT_S + 4)


def replayed_alarms(path):
    result = flightwatch("replay", path, "--json")
    assert result.returncode == 0, result.stderr
    return [alert for alert in map(json.loads, result.stdout.splitlines()) if is_alarm(alert)]


def test_a_tlog_over_udp_gives_the_alarms_of_its_replay_and_so_does_its_recording(tmp_path):
    sender, frames = Sender(), frames_between(0, 1000)
    with Service("run", sender.source, "--state", tmp_path, "--passive") as service:
        sender.send(frames)
        until(lambda: service.metric("link_messages_total") == len(frames), "every frame")
        live = service.alarms()
        assert service.metric("link_lost_messages_total") == service.metric("scoring_skipped_total") == 0
    assert live
    for path, clock_tolerance_s in ((DEMO_FLIGHT, 0.05), (tmp_path / "recordings", 0.6)):
        for ours, theirs in zip(live, replayed_alarms(path), strict=True):
            for field in ("vehicle", "flight", "severity", "subsystem", "kind", "channels", "message"):
                assert ours[field] == theirs[field]
            assert ours["score"] == pytest.approx(theirs["score"], rel=0.25)  # an open alert's peak lags
            assert [ours[t] for t in TIMES] == pytest.approx(
                [theirs[t] for t in TIMES], abs=clock_tolerance_s
            )


@contextmanager
def failing_again_and_again(sender):
    """With enough sound flight in between for the alarm to end."""
    frames, done = frames_between(FAULT_S - 50, FAULT_S + 4), threading.Event()

    def send():
        while not done.wait(0.1):
            sender.send(frames)

    with ThreadPoolExecutor() as pool:
        sending = pool.submit(send)
        try:
            yield
        finally:
            done.set()
        sending.result()


def test_what_was_served_survives_kill_9_during_writes(tmp_path):
    sender, served = Sender(), set()
    for kill_after_s in (0.0, 0.01, 0.05, None):
        with Service("run", sender.source, "--state", tmp_path, "--passive") as service:
            assert served <= {alert["id"] for alert in service.alerts()}
            assert all(map(is_alarm, service.alerts(ended_s=None))) and not service.problems()
            if kill_after_s is None:
                break
            with failing_again_and_again(sender):
                until(lambda: list(tmp_path.glob("recordings/*alarm*")), "a recording")
                until(
                    lambda known=served: (
                        len(service.alerts()) > len(known) + 1 and service.alerts(ended_s=None)
                    ),
                    every_s=0.005,
                )
                time.sleep(kill_after_s)
                served = {alert["id"] for alert in service.alerts()}
                service.kill()
    assert len(served) >= 6 and replayed_alarms(min(tmp_path.glob("recordings/*alarm*")))


def test_a_bad_bundle_and_a_damaged_store_do_not_stop_detection(tmp_path):
    (tmp_path / "alerts.sqlite3").write_bytes(random.Random(0).randbytes(20_000))
    sender = Sender()
    with Service("run", sender.source, "--state", tmp_path, "--model", tmp_path, "--passive") as service:
        sender.send(frames_between(*AROUND_THE_FAULT))
        assert until(service.alarms)[0]["subsystem"] == "propulsion"
        assert service.problems() == ["bundle", "store_damaged"]
        assert service.metric('problem{name="bundle"}') == 1
        assert "DEFAULT MODEL" in until(lambda: service.alerts(kind="bundle"))[0]["message"]
        assert "DEFAULT MODEL" in service.log


@pytest.mark.parametrize("mount", ["-o ro", "-o size=64k"])
def test_a_read_only_or_full_disk_does_not_stop_detection(tmp_path, mount):
    prepare = f'mount -t tmpfs {mount} tmpfs "$0" && {{ head -c 1M /dev/zero >"$0/filler"; exec "$@"; }} 2>&1'
    prefix = ("unshare", "--map-root-user", "--mount", "sh", "-c", prepare, tmp_path)
    if not shutil.which("unshare") or subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip("this user cannot mount a tmpfs of its own")
    sender = Sender()
    with Service("run", sender.source, "--state", tmp_path / "state", "--passive", prefix=prefix) as service:
        sender.send(frames_between(*AROUND_THE_FAULT))
        assert until(service.alarms)[0]["subsystem"] == "propulsion"
        until(lambda: service.problems() == ["health_record", "recording", "store"], "the problems")
        assert service.metric('problem{name="recording"}') == 1


def test_a_second_service_leaves_the_first_ones_state_alone(tmp_path):
    with (
        Service("run", Sender().source, "--state", tmp_path) as first,
        Service("run", Sender().source, "--state", tmp_path) as second,
    ):
        assert (first.problems(), second.problems()) == ([], ["state"])


def test_systemd_hears_that_it_is_ready_and_alive(tmp_path):
    name = f"flightwatch-test-{os.getpid()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0{name}")
        systemd.settimeout(60)
        with Service(
            "run", DEMO_FLIGHT, "--state", tmp_path, env=os.environ | {"NOTIFY_SOCKET": f"@{name}"}
        ) as service:
            assert systemd.recv(99) == systemd.recv(99) == b"READY=1\nWATCHDOG=1"
            assert 0 < service.get("/status")["flight"]["time_s"] < 60  # the recording plays at its own pace


def test_bad_usage_gets_one_line(tmp_path):
    (tmp_path / "empty.tlog").touch()
    with socket.socket(type=socket.SOCK_DGRAM) as taken:
        taken.bind(("127.0.0.1", 0))
        for arguments, cause in (
            ([f"udpin:127.0.0.1:{taken.getsockname()[1]}"], "in use"),
            (["udp:14550"], "udpin:HOST:PORT"),
            (["nowhere.tlog"], "is no file"),
            ([tmp_path / "empty.tlog"], "empty.tlog"),
            ([Sender().source.replace("udpin", "udpout"), "--passive"], "--passive needs"),
            ([Sender().source, "--signing-key", tmp_path / "key"], "signing key"),
        ):
            result = flightwatch("run", *arguments, "--state", tmp_path / "state", "--listen", "127.0.0.1:0")
            assert (result.returncode, result.stderr.count("\n")) == (2, 1) and cause in result.stderr
    assert not (tmp_path / "state").exists()


def test_demo_prints_the_motor_alert_and_calls_the_flight_simulated():
    result = flightwatch("demo")
    assert result.returncode == 0 and "simulated" in result.stdout
    assert "propulsion" in result.stdout and "thrust" in result.stdout


def test_demo_serves_the_same_flight():
    with Service("demo", "--serve", "--speed", 200) as service:
        alarm = until(service.alarms)[0]
    assert alarm["subsystem"] == "propulsion" and FAULT_S < alarm["raised_s"] < FAULT_S + 2
