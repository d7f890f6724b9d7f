import os
import subprocess
import sys
from pathlib import Path

import pytest

from flightwatch.evaluation.labels import read_labels
from tests.runtime.process import isolated


def generate(*arguments, prefix=()):
    command = [*prefix, sys.executable, "-m", "flightwatch_training.data.sitl", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


@pytest.fixture
def broken(tmp_path):
    """Options that name a simulator which stops at once."""
    (tmp_path / "default_params").mkdir()
    (tmp_path / "default_params/copter.parm").touch()
    (tmp_path / "sitl").write_text("#!/bin/sh\necho no such model\n")
    (tmp_path / "sitl").chmod(0o755)
    return (
        tmp_path / "out",
        "--copter",
        tmp_path / "sitl",
        "--defaults",
        tmp_path,
        "--series",
        "quad",
        "--flights=1",
    )


def test_a_simulator_that_stops_is_quoted(broken):
    result = generate(*broken)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1) and "no such model" in result.stderr


def test_another_set_of_labels_is_left_alone(broken):
    labels = broken[0] / "labels.csv"
    labels.parent.mkdir()
    labels.write_text("file,fault\na.tlog,none\n")
    result = generate(*broken)
    assert result.returncode == 2 and "not written by this tool" in result.stderr
    assert labels.read_text() == "file,fault\na.tlog,none\n"


@pytest.mark.skipif(not os.environ.get("FLIGHTWATCH_ARDUCOPTER"), reason="FLIGHTWATCH_ARDUCOPTER is not set")
def test_a_real_simulator_flies_a_sound_flight_and_a_weak_one(tmp_path):
    binary = Path(os.environ["FLIGHTWATCH_ARDUCOPTER"]).resolve()
    options = [tmp_path, "--copter", binary, "--defaults", binary.parents[3] / "Tools/autotest"]
    options += ["--series=quad", "--flights=2", "--sound-flights=1", "--loss=0.2"]
    result = generate(*options, prefix=isolated())
    assert result.returncode == 0, result.stderr
    sound, weak = read_labels(tmp_path / "labels.csv")
    assert (sound.fault, weak.fault) == ("none", "motor_weak_from_takeoff")
    assert float(weak.columns["effect"].split()[0]) == pytest.approx(0.2, abs=0.03)
    assert b"SIM_" not in weak.path.read_bytes()
    assert generate(*options).stdout == ""
