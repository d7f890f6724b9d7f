import random

from hypothesis import given
from hypothesis import strategies as st

from flightwatch.residuals.gauge import Gauge


def readings(gauge, sizes):
    return [gauge.read(size, hop / 10) for hop, size in enumerate(sizes)]


@given(st.floats(0, 1e6), st.integers(0, 1000))
def test_noise_of_any_size_stays_under_the_limit(spread, seed):
    chance = random.Random(seed)
    assert max(readings(Gauge(0.1, 3.0), [abs(chance.gauss(0, spread)) for _ in range(900)])) < 1


def test_a_fault_does_not_raise_its_own_limit():
    assert min(readings(Gauge(0.1, 3.0), [1.0] * 600 + [6.0] * 300)[600:]) > 1


def test_the_floor_holds_on_a_perfectly_quiet_vehicle():
    assert 0.4 < readings(Gauge(1.0, 3.0), [0.0] * 900 + [0.5])[-1] <= 0.5
