"""Real rospy and rclpy peers, in a network namespace of their own so that discovery stays on loopback."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from flightwatch.config import Config
from flightwatch.sources.recordings import read_recording
from tests.runtime.process import PATIENCE_S, flightwatch, is_alarm, isolated
from tests.runtime.ros_peer import STICKS_AT_S

ROOT = Path(__file__).parents[2]
DEBIAN_PYTHON = Path("/usr/lib/python3/dist-packages")
ROS1_PACKAGES = ("ros*", "gen*", "catkin*", "*_msgs", "yaml")
ROS2_LIBRARIES = Path(sys.prefix) / "ros2" / "lib"
ROS2_WHEELS = ROS2_LIBRARIES / "python{}.{}".format(*sys.version_info) / "site-packages"
STATUS_TEXT = r"""
from genpy.dynamic import generate_dynamic
from std_msgs.msg import Header

_TEXT = f"Header header\nuint8 severity\nstring text\n{'=' * 80}\nMSG: std_msgs/Header\n{Header._full_text}"
StatusText = generate_dynamic("mavros_msgs/StatusText", _TEXT)["mavros_msgs/StatusText"]
"""


def fly(version, tmp_path, packages, **environment):
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(packages)]))
    result = subprocess.run(
        [*isolated(), sys.executable, "-m", "tests.runtime.ros_peer", version, tmp_path / "state"],
        env=os.environ | {"ROS_HOME": str(tmp_path), **environment},
        cwd=ROOT,
        capture_output=True,
        text=True,
        timeout=5 * PATIENCE_S,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    heard = json.loads(result.stdout.splitlines()[-1])
    alarm = heard["alarms"][0]
    assert alarm["subsystem"] == "imu" and STICKS_AT_S < alarm["raised_s"] < STICKS_AT_S + 3
    assert ["flightwatch: imu", 1, alarm["message"]] in heard["statuses"]
    replayed = flightwatch("replay", tmp_path / "state" / "recordings", "--json").stdout.splitlines()
    assert next(filter(is_alarm, map(json.loads, replayed)))["message"] == alarm["message"]
    (recording,) = (tmp_path / "state" / "recordings").iterdir()
    samples = [sample[1:] for batch in read_recording(recording, Config()) for sample in batch.samples]
    assert ("output_role", (9, "motor 1")) in samples
    return heard


@pytest.mark.skipif(not (DEBIAN_PYTHON / "rospy").is_dir(), reason="Debian's python3-rospy is not installed")
def test_ros1(tmp_path):
    """As on Noetic, our own Python finds the ROS install's pure-Python packages on PYTHONPATH."""
    packages = tmp_path / "dist-packages"
    (packages / "mavros_msgs").mkdir(parents=True)
    (packages / "mavros_msgs" / "msg.py").write_text(STATUS_TEXT)
    for package in {found for pattern in ROS1_PACKAGES for found in DEBIAN_PYTHON.glob(pattern)}:
        (packages / package.name).symlink_to(package)
    heard = fly(
        "ros1",
        tmp_path,
        packages,
        ROS_IP="127.0.0.1",
        ROS_MASTER_URI="http://127.0.0.1:11311",
    )
    assert any(text.startswith("Flightwatch") for text in heard["texts"])


@pytest.mark.skipif(not ROS2_WHEELS.is_dir(), reason="rclpy is not installed: see .ci/setup.d/live.sh")
def test_ros2(tmp_path):
    fly(
        "ros2",
        tmp_path,
        ROS2_WHEELS,
        LD_LIBRARY_PATH=os.pathsep.join(map(str, [ROS2_LIBRARIES, *ROS2_WHEELS.glob("ros_*.libs")])),
        ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST",
    )


@pytest.mark.parametrize(("version", "client"), [("ros1", "rospy"), ("ros2", "rclpy")])
def test_without_ros_it_says_what_to_do(tmp_path, version, client):
    (tmp_path / f"{client}.py").write_text("raise ImportError('not here')")
    result = flightwatch("run", version, "--state", tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path)})
    assert (result.returncode, result.stderr.count("\n")) == (2, 1) and "setup.bash" in result.stderr
