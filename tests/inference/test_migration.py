"""`format_1.json` is the manifest that release 0.1's `flightwatch train` wrote for the demo flight and three
of `custom_flights`. The networks beside it are not kept, since the migration does not read them.
"""

import json
from pathlib import Path

import pytest

from flightwatch.config import Config
from flightwatch.decision.rules import RULES
from flightwatch.errors import BundleError
from flightwatch.inference.bundle import load_bundle
from flightwatch.replay import replay
from tests.cli.custom_flights import signals, write_csv

OLD = json.loads(Path(__file__).with_name("format_1.json").read_text())


def opened(folder, **changes):
    (folder / "manifest.json").write_text(json.dumps(OLD | changes))
    return load_bundle(folder)


def test_it_keeps_what_it_learnt_and_its_file_stays_as_it_is(tmp_path):
    manifest = opened(tmp_path).manifest
    assert (manifest.name, manifest.training_data) == (OLD["name"], OLD["training_data"])
    assert manifest.airframe_profile == OLD["airframe_profile"] != {}
    assert manifest.channels == sorted(f"custom.{name}" for name in signals(0, 1, 8))
    assert manifest.scaling["custom.voltage_0:centre"] == OLD["scaling"]["custom.voltage_0:centre"]
    assert json.loads((tmp_path / "manifest.json").read_text()) == OLD


def test_raised_thresholds_carry_over_and_the_rest_are_the_shipped_ones(tmp_path):
    shipped = load_bundle().manifest
    manifest = opened(
        tmp_path,
        thresholds=dict.fromkeys(OLD["thresholds"], 1.0) | {"engine_thrust": 1.059, "gyro_bias": 2.5},
        loss_thresholds={"custom.voltage_0": 2.0, "custom.speed_2": 20.0},
    ).manifest
    assert manifest.thresholds == shipped.thresholds | {"gyro": 2.5, "gyro_drift": 2.5}
    usual = shipped.window_thresholds["custom"]
    assert (
        manifest.window_thresholds["custom.voltage_0"] == usual < manifest.window_thresholds["custom.speed_2"]
    )


def test_every_check_that_carries_over_goes_to_a_rule_that_exists(tmp_path):
    raised = opened(tmp_path, thresholds=dict.fromkeys(OLD["thresholds"], 9.0)).manifest.thresholds
    assert {name for name, threshold in raised.items() if threshold == 9} <= {rule.name for rule in RULES}


@pytest.mark.parametrize("start", [None, 0, 400])
def test_its_custom_channels_are_still_watched(tmp_path, start):
    flight = signals(9, 60, 8)
    if start is not None:
        flight["voltage_0"][start:] -= 6
    (result,) = replay(write_csv(tmp_path / "flight.csv", flight), opened(tmp_path), Config())
    named = [alert.channels[0] for alert in result.alerts if alert.is_alarm]
    assert named == ([] if start is None else ["custom.voltage_0"])


@pytest.mark.parametrize(
    "changes", [{"channels": None}, {"thresholds": {"motor": "high"}}, {"scaling": {"custom.a:gain": None}}]
)
def test_a_damaged_one_is_refused(tmp_path, changes):
    with pytest.raises(BundleError, match="wrong field"):
        opened(tmp_path, **changes)
