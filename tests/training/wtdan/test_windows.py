import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flightwatch.inference.classifier import KINDS
from flightwatch.inference.fault_features import MIN_SAMPLES, WINDOW
from flightwatch_training.data.signals import MIN_LENGTH, sensor_signals
from flightwatch_training.train.wtdan.windows import (
    draw_varied_windows,
    finished_fault,
    live_fault,
    to_tensors,
)


@pytest.mark.parametrize("cut", [finished_fault, live_fault])
@given(st.integers(MIN_LENGTH, 3000), st.integers(0, 10_000))
def test_windows_are_balanced_and_fit_the_classifier(cut, length, seed):
    rng = np.random.default_rng(seed)
    windows = list(draw_varied_windows([rng.normal(size=length)], 10, cut, rng))
    assert [window.kind for window in windows] == [*KINDS, *KINDS]
    assert all(MIN_SAMPLES <= len(window.samples) <= WINDOW for window in windows)
    assert to_tensors(windows)[0].isfinite().all()


def test_a_live_fault_always_shows_in_its_window():
    rng = np.random.default_rng(0)
    for kind in ("drift", "instant", "bias") * 300:
        window = live_fault(rng.normal(size=2000) * 1e-3, 1.0, kind, rng)
        assert np.ptp(window.samples) > 0.5


def test_unfitted_sensors_and_impossible_readings_are_no_examples():
    samples = [(time, "mag", (0.0, 0.0, 0.0)) for time in range(300)]
    samples += [(time, "baro", (1e9 if time == 150 else 9e4 + time,)) for time in range(300)]
    signals = sensor_signals(samples, 100, 249)
    assert list(signals) == ["baro"]
    assert signals["baro"].tolist() == [9e4 + time for time in range(100, 250) if time != 150]
