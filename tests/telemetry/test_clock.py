from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from flightwatch.telemetry.clock import Clock


def started():
    clock = Clock()
    clock.start_segment(100.0)
    return clock


def test_a_jump_is_believed_on_the_third_stamp_and_loses_no_sample():
    clock = started()
    samples = [(time, "accel", ()) for time in (5.0, 5.0, 5.1, 5.2)]
    *waiting, jump = map(clock.hold, samples)
    assert waiting == [None] * 3 and jump.samples == samples and jump.new_segment


def test_stamps_that_disagree_are_never_believed():
    clock = started()
    assert not any(clock.hold((time, "accel", ())) for time in (1e6, 5.0, float("nan"), 2e6, 1e300, 7.0))


@given(st.lists(st.floats(0, 1e9), min_size=2, max_size=20))
def test_reported_time_starts_at_zero_and_never_runs_backward(starts):
    clock, reported = Clock(), []
    for start in starts:
        clock.start_segment(start)
        reported.append(clock.reported(start))
    assert reported[0] == 0 and all(later >= earlier - 0.002 for earlier, later in pairwise(reported))


def test_utc_needs_a_plausible_gps_time():
    clock = started()
    clock.set_utc(100.0, 12.0)
    assert clock.utc(101.0) is None
    clock.set_utc(100.0, 1.7e9)
    assert clock.utc(101.5) == "2023-11-14T22:13:21.500Z"
