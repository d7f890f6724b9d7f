import subprocess
import sys
from pathlib import Path

import pytest

from flightwatch_models import DEMO_FLIGHT

COMMAND = [sys.executable, "-m", "flightwatch"]
TOO_LONG = "a" * 300


def flightwatch(folder, *arguments, stdout=subprocess.PIPE):
    return subprocess.run(
        [*COMMAND, *arguments], cwd=folder, stdout=stdout, stderr=subprocess.PIPE, text=True, timeout=60
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["inspect", ""], "it is empty"),
        (["train", "a.tlog", "--out", ""], "it is empty"),
        (["demo", "--serve", "--speed", "nan"], "not a number"),
        (["train", "a.tlog", "--out", "b", "--effort", "nan"], "not a number"),
        (["inspect", TOO_LONG], "File name too long"),
        (["check", TOO_LONG], "File name too long"),
        (["evaluate", "\x1b]0;title\x07"], r"\x1b]0;title\x07"),
    ],
)
def test_bad_arguments_get_one_plain_line(tmp_path, arguments, cause):
    result = flightwatch(tmp_path, *arguments)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert cause in result.stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_output_to_a_full_disk_gets_one_line(tmp_path):
    with Path("/dev/full").open("w") as full:
        result = flightwatch(tmp_path, "--version", stdout=full)
    assert (result.returncode, result.stderr) == (2, "flightwatch: No space left on device\n")


def test_replay_works_with_standard_error_closed():
    command = ["sh", "-c", '"$@" 2>&-', "sh", *COMMAND, "replay", str(DEMO_FLIGHT), "--json"]
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    assert result.returncode == 0 and "thrust_loss" in result.stdout


def test_a_malformed_dask_address_gets_one_line(tmp_path):
    pytest.importorskip("distributed")
    result = flightwatch(tmp_path, "replay", str(DEMO_FLIGHT), "--dask", "127.0.0.1:port")
    assert (result.returncode, result.stderr.count("\n")) == (2, 1) and "Dask scheduler" in result.stderr
