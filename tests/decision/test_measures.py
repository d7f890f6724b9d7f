import pytest
from hypothesis import given
from hypothesis import strategies as st

from flightwatch.decision import measures as m

FORWARD, RIGHT, SPIN = (1, -1, 1, -1), (1, -1, -1, 1), (1, 1, -1, -1)
motors, moments, sizes = st.integers(0, 3), st.floats(-0.1, 0.1), st.floats(-50, 50)


def shares(pitch=0.0, roll=0.0, yaw=0.0, weak=None):
    """Of an X quadcopter."""
    moved = [pitch * f + roll * r + yaw * s for f, r, s in zip(FORWARD, RIGHT, SPIN, strict=True)]
    return [share + (weak or {}).get(motor, 0.0) for motor, share in enumerate(moved)]


@given(moments, moments, st.floats(-0.4, 0.4))
def test_yaw_and_a_shifted_load_make_no_lone_excess(pitch, roll, yaw):
    assert max(m.lone_excess(shares(pitch / 2, roll / 2), {})) < 1e-9
    assert max(m.lone_excess(shares(yaw=yaw), {})) < 1e-9
    assert max(m.lone_excess(shares(pitch / 2, yaw=roll / 2), {})) < 1e-9


@given(motors, st.floats(0.01, 0.6), moments)
def test_a_weak_motor_shows_alone_whatever_the_mean(motor, size, mean):
    deviation = [share + mean for share in shares(weak={motor: size})]
    assert m.lone_excess(deviation, {}) == pytest.approx([size * (each == motor) for each in range(4)])


@given(st.permutations(range(4)), st.floats(0.1, 0.4), st.floats(0.1, 0.4))
def test_a_second_weak_motor_shows_beside_a_known_one(order, first, second):
    excess = m.lone_excess(shares(weak={order[0]: first, order[1]: second}), {order[0]: first})
    known, new, *sound = (excess[motor] for motor in order)
    assert known == pytest.approx(first) and second - first / 3 < new < second + 1e-9 and sound == [0, 0]


@given(motors, st.floats(0.1, 0.4), st.floats(-0.3, 0.3))
def test_yaw_neither_clears_a_known_weak_motor_nor_blames_its_partner(motor, size, yaw):
    deviation = shares(yaw=yaw, weak={motor: size})
    excess = m.lone_excess(deviation, {motor: size})
    assert excess.pop(motor) > 0.99 * size and max(excess) <= 0
    if abs(yaw) > size / 5:
        assert m.own_excess(deviation, motor, size, 1.0) == size


def test_a_stopped_motor_shows_though_the_one_opposite_idles():
    assert m.lone_excess([0.8, -0.8, 0.0, 0.0], {})[0] > 0.4


@given(motors, st.floats(0, 0.6), st.floats(-0.4, 0.4))
def test_neither_a_fault_nor_yaw_passes_for_rough_air(motor, size, yaw):
    assert m.motor_unrest(shares(weak={motor: size})) == m.motor_unrest(shares(yaw=yaw)) == 0
    assert m.motor_unrest(shares(0.05, 0.02)) > 0


@given(sizes)
def test_of_three_heights_only_the_odd_one_is_blamed(error):
    def blame(barometer=0.0, integral=0.0, gps=0.0):
        deviation = (barometer - integral, barometer - gps)
        return [measure(deviation) for measure in (m.barometer_odd, m.gps_odd)]

    assert blame(barometer=error) == pytest.approx([abs(error), 0])
    assert blame(integral=error) == pytest.approx([0, 0])
    assert blame(gps=error) == pytest.approx([0, abs(error)])
    assert blame(error, error, error) == [0, 0]
