"""The wheel and its aarch64 dependencies, under qemu-user, give the alerts that this machine gives.

FLIGHTWATCH_AARCH64_ROOT names an arm64 Debian with Python. On Debian 12, as root:

    apt-get install qemu-user mmdebstrap
    mmdebstrap --variant=extract --architectures=arm64 --include=python3,libstdc++6 bookworm ROOT
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from flightwatch_models import DEMO_FLIGHT
from tests.runtime.autopilot import FAULT_S
from tests.runtime.process import FLIGHTWATCH, Service, until
from tests.runtime.sender import Sender, frames_between

ROOT = os.environ.get("FLIGHTWATCH_AARCH64_ROOT")
ALIKE = ("vehicle", "flight", "severity", "subsystem", "kind", "channels", "message", "action", "raised_by")
CORE = """processor\t: {}
Features\t: fp asimd evtstrm crc32 cpuid
CPU implementer\t: 0x41
CPU architecture: 8
CPU variant\t: 0x0
CPU part\t: 0xd08
CPU revision\t: 3

"""

pytestmark = pytest.mark.skipif(
    not ROOT or not shutil.which("qemu-aarch64"), reason="it needs qemu-aarch64 and FLIGHTWATCH_AARCH64_ROOT"
)


def output(*command):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def emulated(tmp_path_factory):
    """What to put before a command of this Python's, to have the emulated one run it in its place."""
    folder = tmp_path_factory.mktemp("aarch64")
    # This qemu shows the host's own file unless the root has one, and onnxruntime crashes on an x86's.
    Path(ROOT, "proc").mkdir(exist_ok=True)
    Path(ROOT, "proc/cpuinfo").write_text("".join(map(CORE.format, range(os.cpu_count()))))
    python = ("qemu-aarch64", "-cpu", "cortex-a72", "-L", ROOT, f"{ROOT}/usr/bin/python3", "-s")  # a Pi 4's
    version = output(*python, "-c", "import sys; print(*sys.version_info[:2], sep='.')").strip()
    pip = (sys.executable, "-m", "pip", "-q")
    output(*pip, "wheel", "--no-deps", "--wheel-dir", folder, Path(__file__).parent.parent)
    platforms = [f"--platform=manylinux{glibc}_aarch64" for glibc in ("2014", "_2_24", "_2_27", "_2_28")]
    target = (f"--target={folder}/site", f"--python-version={version}", "--only-binary=:all:")
    output(*pip, "install", *target, *platforms, *folder.glob("*.whl"))
    script = f'shift; PYTHONPATH={folder}/site exec {" ".join(python)} "$@"'
    prefix = ("sh", "-c", script, "sh")
    probe = "import flightwatch, platform; print(platform.machine(), flightwatch.__file__)"
    assert output(*prefix, sys.executable, "-c", probe).startswith(f"aarch64 {folder}")
    return prefix


def assert_alike(emulated_alerts, native_alerts, tolerance_s):
    assert native_alerts
    for ours, theirs in zip(emulated_alerts, native_alerts, strict=True):
        assert [ours[field] for field in ALIKE] == [theirs[field] for field in ALIKE]
        for field in ("onset_s", "raised_s"):
            assert ours[field] == pytest.approx(theirs[field], abs=tolerance_s)


def test_the_demo(emulated):
    assert output(*emulated, *FLIGHTWATCH, "demo") == output(*FLIGHTWATCH, "demo")
    ours, theirs = (
        list(map(json.loads, output(*prefix, *FLIGHTWATCH, "replay", "--json", DEMO_FLIGHT).splitlines()))
        for prefix in (emulated, ())
    )
    assert_alike(ours, theirs, tolerance_s=0)
    assert [alert["score"] for alert in ours] == pytest.approx([alert["score"] for alert in theirs], rel=0.01)


def live_alarms(prefix, state):
    """Sent two seconds at a time, so that an emulator never falls behind and skips."""
    sender, sent = Sender(), 0
    with Service("run", sender.source, "--state", state, "--passive", prefix=prefix) as service:
        for start_s in range(0, round(FAULT_S) + 10, 2):
            frames = frames_between(start_s, start_s + 2)
            sender.send(frames)
            sent += len(frames)
            until(lambda sent=sent: service.metric("link_messages_total") == sent, "the frames", every_s=0.03)
        assert service.metric("scoring_skipped_total") == 0
        return until(service.alarms, "an alarm")


def test_a_live_flight(emulated, tmp_path):
    assert_alike(live_alarms(emulated, tmp_path / "a"), live_alarms((), tmp_path / "b"), tolerance_s=0.05)
