import importlib.util
import subprocess
import sys

import pytest

from tests.runtime.autopilot import FAULT_S, Autopilot
from tests.runtime.process import Service, until
from tests.runtime.wires import UdpWire, free_port


@pytest.mark.skipif(not importlib.util.find_spec("MAVProxy"), reason="MAVProxy is not installed")
def test_a_real_mavproxy_shows_our_texts(tmp_path):
    """MAVProxy has a port of its own on the autopilot, which forwards what we send.

    Without --target-system it would pin component 1, and show no other component's texts.
    """
    copter, screen = Autopilot(fly_from_s=FAULT_S - 17), tmp_path / "screen"
    ground_port = free_port()
    command = [
        *(sys.executable, "-u", "-m", "MAVProxy.mavproxy", f"--master=udpin:127.0.0.1:{ground_port}"),
        *("--daemon", "--default-modules=link", "--streamrate=-1", "--no-state", "--target-system=1"),
    ]
    wire = UdpWire(copter, forward_to=ground_port)
    with (
        screen.open("w") as output,
        subprocess.Popen(
            command,
            cwd=tmp_path,
            env={"HOME": str(tmp_path)},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        ) as mavproxy,
    ):
        try:
            until(lambda: "Waiting for heartbeat" in screen.read_text(), "MAVProxy to start")
            with wire, Service("run", wire.source, "--state", tmp_path / "state", "--budget", 12):
                wire.plug()
                until(lambda: "thrust" in screen.read_text(), "the alarm on MAVProxy's screen")
        finally:
            mavproxy.kill()
            print(screen.read_text())
    assert "Flightwatch watching: " in screen.read_text()
