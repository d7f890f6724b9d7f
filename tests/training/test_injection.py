import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flightwatch_training.data.injection import (
    FAULT_KINDS,
    LENGTHS,
    Fault,
    channel_signal,
    draw_fault,
    draw_length,
    inject,
    inject_samples,
    unit_of,
)

ZIGZAG = np.array([0.0, 2, 0, 2, 0, 2, 0])


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        (Fault("constant", 1, 3, 0), [0, 2, 2, 2, 0, 2, 0]),
        (Fault("constant", 1, 3, 5), [0, 12, 12, 12, 0, 2, 0]),
        (Fault("drift", 1, 4, 4), [0, 4, 4, 8, 8, 2, 0]),
        (Fault("drift", 5, 4, 4), [0, 2, 0, 2, 0, 4, 4]),
        (Fault("instant", 2, 1, -5), [0, 2, -10, 2, 0, 2, 0]),
        (Fault("bias", 1, 3, 5), [0, 12, 10, 12, 0, 2, 0]),
    ],
)
def test_each_kind(fault, expected):
    assert unit_of(ZIGZAG) == 2
    assert inject(ZIGZAG, fault).tolist() == expected
    assert ZIGZAG.max() == 2


@given(st.sampled_from(FAULT_KINDS), st.integers(11, 2000), st.integers(0, 1000))
def test_a_drawn_fault_lies_inside_the_signal(kind, samples, seed):
    fault = draw_fault(kind, samples, np.random.default_rng(seed))
    assert 5 <= fault.start < fault.start + fault.length <= samples - 5
    assert min(LENGTHS[kind][0], samples - 10) <= fault.length <= LENGTHS[kind][1]
    assert 4 <= abs(fault.size) <= 40 or (kind == "constant" and fault.size == 0)


def test_a_fault_lasts_as_many_seconds_at_any_rate():
    rng = np.random.default_rng(0)
    assert 3 * 250 <= draw_length("bias", rng, 250) <= 10 * 250
    assert draw_length("instant", rng, 250) == 1


def test_only_the_named_axis_of_a_recording_changes():
    samples = [(float(time), name, (1.0, 2.0, 3.0)) for time in range(3) for name in ("accel", "gyro")]
    faulty = inject_samples(samples, "gyro.y", Fault("instant", 1, 1, 10), unit=0.5)
    assert faulty == [*samples[:3], (1.0, "gyro", (1.0, 7.0, 3.0)), *samples[4:]]
    assert channel_signal(faulty, "gyro.y")[1].tolist() == [2, 7, 2]
