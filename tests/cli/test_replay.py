import json
import os
import signal
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from flightwatch import archive
from flightwatch.cli import progress
from flightwatch.cli.main import main
from flightwatch_models import DEMO_FLIGHT


def part_of_the_demo(from_s, to_s):
    flight, position, kept = DEMO_FLIGHT.read_bytes(), 0, []
    while position < len(flight):
        record = flight[
            position : position + 8 + flight[position + 9] + (12 if flight[position + 8] == 0xFD else 8)
        ]
        if from_s <= (int.from_bytes(record[:8], "big") - int.from_bytes(flight[:8], "big")) / 1e6 < to_s:
            kept.append(record)
        position += len(record)
    return b"".join(kept)


FAULTY, CUT_SHORT, ON_THE_GROUND = part_of_the_demo(85, 128), part_of_the_demo(0, 28), part_of_the_demo(0, 3)


@pytest.fixture
def replay(monkeypatch, capfd, tmp_path):
    """Runs the command in a folder that holds logs/{a,b}.tlog, and returns its status, output and errors."""
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/a.tlog").write_bytes(FAULTY)
    (tmp_path / "logs/b.tlog").write_bytes(CUT_SHORT)
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["flightwatch", "replay", *arguments])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capfd.readouterr()

    return run


def test_json_is_one_alert_a_line_under_the_path_as_given(replay):
    code, out, err = replay("./logs//a.tlog", "--json")
    alerts = [json.loads(line) for line in out.splitlines()]
    assert (code, err) == (0, "")
    assert {each["file"] for each in alerts} == {"./logs//a.tlog"}
    assert [each["subsystem"] for each in alerts if each["severity"] != "info"] == ["propulsion"]


def test_an_unreadable_file_is_reported_and_the_others_are_still_replayed(replay):
    Path("logs/a-\x1b[2J.tlog").touch()
    Path("logs/notes.txt").write_text("windy")
    code, out, err = replay("missing.tlog", "logs", "--report", "report.html")
    missing, empty = err.splitlines()
    assert code == 2
    assert missing == "flightwatch: missing.tlog: No such file or directory"
    assert empty.startswith(r"flightwatch: logs/a-\x1b[2J.tlog")
    assert "propulsion" in out and "PARTLY WATCHED" in out and "healthy" not in out.lower()
    assert out.splitlines()[-1].endswith("1 partly watched, 2 unreadable")
    assert "Skipped, as not recordings: logs/notes.txt" in out
    assert all(name in Path("report.html").read_text() for name in ("logs/b.tlog", "logs/notes.txt"))


def test_a_log_inside_a_zip_is_replayed_by_the_name_that_was_printed(replay):
    with zipfile.ZipFile("logs.zip", "w") as packed:
        packed.writestr("a.tlog", ON_THE_GROUND)
        packed.writestr("b.tlog", ON_THE_GROUND)
    assert "logs.zip/b.tlog" in replay("logs.zip")[1]
    assert replay("logs.zip/b.tlog", "--report", "report.html")[0] == 0


def test_a_run_that_writes_no_report_says_so(replay):
    Path("report.html").write_text("last week's")
    code, _, err = replay("missing.tlog", "--report", "report.html")
    assert code == 2 and Path("report.html").read_text() == "last week's"
    assert "no report was written to report.html; the one that is there is from an earlier run" in err


def test_a_log_with_nothing_to_judge_says_so(replay):
    Path("bench.tlog").write_bytes(ON_THE_GROUND)
    code, out, err = replay("bench.tlog")
    assert (code, err) == (0, "")
    assert "NOT WATCHED" in out and "healthy" not in out.lower()
    code, out, err = replay("bench.tlog", "--json")
    assert code == 0
    assert "bench.tlog: not watched" in err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--report", "logs/a.tlog", "logs/b.tlog"], "must end in .html"),
        (["logs", "--report", "nowhere/report.html"], "not a writable folder"),
        (["logs", "--model", "logs"], "not a usable bundle"),
        (["logs", "--jobs", "2", "--dask", "127.0.0.1:1"], "contradict"),
        (["empty"], "no recording"),
        ([""], "No such file"),
    ],
)
def test_bad_usage_gets_one_line(replay, arguments, cause):
    Path("empty").mkdir()
    code, out, err = replay(*arguments)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert Path("logs/a.tlog").read_bytes() == FAULTY


def test_two_jobs_and_a_dask_cluster_give_the_same_as_one_process(replay, tmp_path):
    distributed = pytest.importorskip("distributed")
    Path("logs/empty.tlog").touch()
    alone = replay("logs", "--json")
    assert alone[0] == 2 and "propulsion" in alone[1]
    assert replay("logs", "--json", "--jobs", "2") == alone
    os.chdir("logs")  # the workers' folder is not the user's
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster:
        os.chdir(tmp_path)
        assert replay("logs", "--json", "--dask", cluster.scheduler_address) == alone


def test_a_cluster_that_is_not_there_is_named(replay, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(archive, "_CONNECT_TIMEOUT_S", 0.2)
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        code, _, err = replay("logs", "--dask", f"tcp://127.0.0.1:{refusing.getsockname()[1]}")
    assert (code, err.count("\n")) == (2, 1)
    assert "cannot reach the Dask scheduler" in err


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_terminal_sees_progress_that_leaves_nothing_behind(replay, monkeypatch, jobs):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(progress, "_QUIET_S", 0)
    _, out, err = replay("logs", "--json", "--jobs", jobs)
    assert "2 recordings [" in err and err.endswith("\r\x1b[K")
    assert all(json.loads(line) for line in out.splitlines())


def die(task):
    os.kill(os.getpid(), signal.SIGKILL)


def test_a_worker_that_is_killed_is_reported(replay, monkeypatch):
    monkeypatch.setattr(archive, "replay_file", die)
    code, out, err = replay("logs", "--json", "--jobs", "2")
    assert (code, out, err.count("a worker process died")) == (2, "", 2)


def test_replay_loads_nothing_that_it_does_not_need(tmp_path):
    (tmp_path / "short.tlog").write_bytes(ON_THE_GROUND)
    command = [sys.executable, "-X", "importtime", "-m", "flightwatch", "replay", tmp_path / "short.tlog"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"fastapi", "uvicorn", "prometheus_client", "sqlite3", "distributed", "torch"}
