import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from flightwatch.inference.layout import Layout
from flightwatch.inference.patches import PATCH_OF_COLUMN, Patcher
from flightwatch.telemetry.tracks import WINDOW

CHANNELS = ["residual.gyro.x", "gyro.x", "residual.steps.gyro.x", "residual.gps", "custom.fuel"]
LAYOUT = Layout(CHANNELS, ["gyro.x"], {"custom.fuel:centre": 3.0, "custom.fuel:gain": 0.5})
FRESH = np.ones((len(CHANNELS), WINDOW), np.bool_)


def noise(seed=0):
    values = np.random.default_rng(seed).normal(size=FRESH.shape).astype(np.float32)
    values[2] **= 2
    return values


def features(values, filled=WINDOW):
    return Patcher(1.0).cut(values, FRESH, filled, LAYOUT).features


def test_a_sensor_and_its_witnesses_share_a_row():
    assert LAYOUT.names == ["gyro.x", "residual.gps", "custom.fuel"]
    assert LAYOUT.row_of.tolist() == [0, 0, 0, 1, 2]
    assert (LAYOUT.signal.tolist(), LAYOUT.witness.tolist(), LAYOUT.steps.tolist()) == (
        [1, 3, 4],
        [0, 3, 4],
        [2],
    )
    assert (LAYOUT.identity.tolist(), LAYOUT.gain.tolist()) == ([1, 0, 0], [1, 1, 0.5])


def test_patches_cover_the_window():
    assert len(PATCH_OF_COLUMN) == WINDOW


@given(st.integers(30, WINDOW))
def test_what_lies_before_the_filled_columns_is_never_read(filled):
    stale = noise()
    stale[:, :-filled] = np.nan
    np.testing.assert_array_equal(features(stale, filled), features(noise(), filled))


@given(st.integers(-30, 30))
def test_a_sensors_unit_of_measure_changes_nothing(power):
    scaled = noise()
    scaled[1] *= 2.0**power
    scaled[2] *= 4.0**power
    np.testing.assert_allclose(features(scaled), features(noise()), atol=1e-3)


@given(st.sampled_from([0.0, 1e-20, 1.0, 1e15]), st.sampled_from([0.0, -1e15, 1e-9]), st.integers(1, 900))
def test_still_and_leaping_channels_give_finite_features(level, leap, age):
    values = np.full(FRESH.shape, level, np.float32)
    values[[1, 4], -age:] += leap
    assert np.isfinite(features(values)).all()
