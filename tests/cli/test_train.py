import json
import sys

import numpy as np
import pytest

from flightwatch.cli import train
from flightwatch.cli.main import main
from flightwatch.config import Config
from flightwatch.inference.bundle import load_bundle
from flightwatch.replay import replay
from flightwatch_models import DEMO_FLIGHT
from tests.cli.custom_flights import signals, write_csv

BRIEFLY = ("--effort", "0.01")


@pytest.fixture
def run(monkeypatch, capsys):
    def run_train(*arguments):
        monkeypatch.setattr(sys, "argv", ["flightwatch", "train", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return run_train


def flights(folder, count, seconds=40, channels=8):
    folder.mkdir()
    for seed in range(count):
        write_csv(folder / f"{seed}.csv", signals(seed, seconds, channels))
    return folder


def alarms(path, bundle):
    (result,) = replay(path, bundle, Config())
    return [alert for alert in result.alerts if alert.is_alarm]


def test_it_learns_128_custom_channels_and_names_the_one_that_fails(run, tmp_path):
    status, out, err = run(
        flights(tmp_path / "logs", 2, 80, 128), "--out", tmp_path / "model", "--effort", 0.05
    )
    assert status == 0 and "custom.slow_127" in out and "little data" in err
    bundle, later = load_bundle(tmp_path / "model"), signals(9, 60, 128)
    assert alarms(write_csv(tmp_path / "healthy.csv", later), bundle) == []
    later["pressure_73"][400:] *= 0.7
    (alarm,) = alarms(write_csv(tmp_path / "leak.csv", later), bundle)
    assert (alarm.subsystem, alarm.channels[0]) == ("custom", "custom.pressure_73")
    assert alarm.onset_s == pytest.approx(40, abs=1) and alarm.raised_s < 43


def test_the_seed_decides_the_bundle(run, tmp_path):
    logs = flights(tmp_path / "logs", 1, seconds=70)
    for name, seed in (("first", 1), ("again", 1), ("other", 2)):
        assert run(logs, "--out", tmp_path / name, "--seed", seed, *BRIEFLY)[0] == 0
    first, again, other = (load_bundle(tmp_path / name).manifest for name in ("first", "again", "other"))
    assert first == again and first.sha256 != other.sha256


def test_a_flight_with_a_fault_is_used_only_until_then(run, tmp_path):
    status, out, err = run(DEMO_FLIGHT, "--out", tmp_path / "model", *BRIEFLY)
    assert status == 0 and "looks faulty from 122." in err and "losing thrust" in err and "1.8 minutes" in out
    bundle = load_bundle(tmp_path / "model")
    shipped = load_bundle().manifest
    assert bundle.manifest.sha256 != shipped.sha256
    for name in ("thresholds", "window_thresholds"):
        assert all(
            getattr(bundle.manifest, name)[key] >= least for key, least in getattr(shipped, name).items()
        )
    assert [alarm.subsystem for alarm in alarms(DEMO_FLIGHT, bundle)] == ["propulsion"]


def test_an_odd_custom_channel_does_not_become_normal_unless_trusted(run, tmp_path):
    logs, odd = flights(tmp_path / "logs", 2), signals(7, 40, 8)
    odd["voltage_0"][200:] -= 12
    write_csv(logs / "odd.csv", odd)
    centres = []
    for options in ((), ("--trust",)):
        _, _, err = run(logs, "--out", tmp_path / "model", *BRIEFLY, *options)
        assert ("odd.csv looks faulty" in err and "custom.voltage_0" in err) == (not options)
        centres.append(
            json.loads((tmp_path / "model/manifest.json").read_text())["scaling"]["custom.voltage_0:centre"]
        )
    np.testing.assert_allclose(centres, [28, 22], atol=1)


def test_a_broken_file_and_a_copy_are_reported_and_the_rest_is_used(run, tmp_path):
    logs = flights(tmp_path / "logs", 2)
    (logs / "copy.csv").write_bytes((logs / "0.csv").read_bytes())
    (logs / "broken.tlog").write_bytes(b"not a log")
    status, out, err = run(logs, "--out", tmp_path / "model", *BRIEFLY)
    assert (
        status == 2 and "Flights: 2" in out and "broken.tlog" in err and "copy.csv is the same flight" in err
    )
    assert load_bundle(tmp_path / "model").manifest.training_data == ["0.csv", "1.csv"]


def test_too_little_data_is_refused_and_nothing_is_written(run, tmp_path):
    status, _, err = run(flights(tmp_path / "logs", 1), "--out", tmp_path / "model")
    assert status == 2 and "too little data" in err and err.count("\n") == 1
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize(
    ("out", "cause"), [("logs", "no part of a bundle"), ("logs/0.csv", "Not a directory")]
)
def test_other_files_are_never_replaced(run, tmp_path, out, cause):
    status, _, err = run(flights(tmp_path / "logs", 2), "--out", tmp_path / out)
    assert status == 2 and cause in err and len(list((tmp_path / "logs").iterdir())) == 2


def test_a_missing_log_gets_one_line(run, tmp_path):
    status, _, err = run(tmp_path / "gone.tlog", "--out", tmp_path / "model")
    assert status == 2 and "gone.tlog" in err and err.count("\n") == 1


def test_without_torch_it_says_what_to_install(run, tmp_path, monkeypatch):
    monkeypatch.setattr(train, "TRAINING_PACKAGES", ("a_package_that_is_absent",))
    status, _, err = run(DEMO_FLIGHT, "--out", tmp_path / "model")
    assert status == 2 and "pip install '.[train]'" in err
