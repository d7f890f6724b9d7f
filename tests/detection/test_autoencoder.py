"""The shipped autoencoder on the demo flight, which it did not train on."""

from dataclasses import replace

import numpy as np
import pytest

from flightwatch.config import Config
from flightwatch.errors import BundleError
from flightwatch.inference.autoencoder import WindowScorer
from flightwatch.inference.bundle import load_bundle
from flightwatch.replay import replay_batches
from flightwatch.sources.recordings import read_recording
from flightwatch_models import DEMO_FLIGHT

MOTOR_ONSET_S = 122.62


@pytest.fixture(scope="module")
def scorer():
    return WindowScorer(load_bundle())


@pytest.fixture(scope="module")
def window():
    (result,) = replay_batches(read_recording(DEMO_FLIGHT, Config()), load_bundle(), Config(), keep_grid=True)
    grid = result.history.grid

    def ending_at(time_s):
        columns = np.flatnonzero(grid.airborne & (grid.times_s <= time_s))[-1024:]
        return grid.channels, np.nan_to_num(grid.values[:, columns]), grid.fresh[:, columns], len(columns)

    return ending_at


def test_healthy_windows_are_seldom_flagged(scorer, window):
    flagged = [scorer.score(*window(time_s)).max() >= 1 for time_s in range(20, 120)]
    assert sum(flagged) <= 5


def test_the_weak_motor_is_flagged_and_located(scorer, window):
    channels, *rest = window(MOTOR_ONSET_S + 5)
    assert scorer.score(channels, *rest)[channels.index("residual.motors")] > 1
    explanation = scorer.explain(channels, *rest)
    assert channels[explanation.faulty[0]] in ("residual.motors", "output.1")
    assert explanation.onset_column == pytest.approx(50, abs=10)


@pytest.mark.parametrize("channel", ["accel.y", "gyro.z", "mag.x", "baro"])
def test_a_stuck_sensor_is_named_first(scorer, window, channel):
    channels, values, fresh, filled = window(90)
    row = channels.index(channel)
    values[row, -30:] = values[row, -30]
    if f"residual.steps.{channel}" in channels:
        values[channels.index(f"residual.steps.{channel}"), -29:] = 0
    explanation = scorer.explain(channels, values, fresh, filled)
    assert explanation.faulty[0] == row
    assert explanation.onset_column == pytest.approx(29, abs=6)


def test_the_reconstruction_follows_a_healthy_signal_and_not_a_bias(scorer, window):
    channels, healthy, fresh, filled = window(90)
    row, values = channels.index("vibration.z"), healthy.copy()
    values[row, -15:] += 20
    explanation = scorer.explain(channels, values, fresh, filled)
    departure = explanation.signals[row] - explanation.reconstruction[row]
    assert np.abs(departure[-60:-20]).mean() < 2 and 5 < departure[-10:].mean() < 25


def test_the_order_of_the_channels_changes_nothing(scorer, window):
    channels, values, fresh, filled = window(130)
    order = np.random.default_rng(0).permutation(len(channels))
    shuffled = scorer.score([channels[row] for row in order], values[order], fresh[order], filled)
    np.testing.assert_allclose(shuffled, scorer.score(channels, values, fresh, filled)[order], rtol=1e-3)


@pytest.mark.parametrize("count", [1, 300])
def test_it_takes_any_number_of_unknown_channels(scorer, count):
    values = np.random.default_rng(0).normal(size=(count, 1024)).astype(np.float32)
    values[-1, -20:] += 40
    channels = [f"custom.{number}" for number in range(count)]
    assert scorer.explain(channels, values, np.ones(values.shape, np.bool_), 1024).ranking[0] == count - 1


def test_a_custom_channel_that_never_moves_is_no_fault_unless_it_is_out_of_its_band():
    bundle = load_bundle()
    norms = {f"custom.{name}:{key}": 10.0 for name in "ab" for key in ("centre", "gain")}
    scorer = WindowScorer(
        replace(bundle, manifest=replace(bundle.manifest, scaling=bundle.manifest.scaling | norms))
    )
    values = np.float32([[10], [20]]).repeat(200, axis=1)
    within, outside = scorer.score(["custom.a", "custom.b"], values, np.ones(values.shape, np.bool_), 200)
    assert within == 0 < outside


def test_a_manifest_without_the_settings_is_refused():
    bundle = load_bundle()
    with pytest.raises(BundleError, match="lacks the autoencoder's settings"):
        WindowScorer(replace(bundle, manifest=replace(bundle.manifest, scaling={})))
