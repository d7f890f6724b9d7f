"""One made-up residual, judged through its lane as the watcher does."""

import math
import random
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flightwatch.decision.lane import Lane
from flightwatch.decision.rule import Rule
from flightwatch.decision.symptom import CLOSING_S
from flightwatch.inference.ring import Ring
from flightwatch.residuals.residual import Residual
from flightwatch.vehicle.vehicle import Vehicle


class Probe(Residual):
    name, unit, needs, channels = "probe", "m", (), ("baro",)


RULE = Rule("probe", "barometer", Probe, tolerance=1.0, pace_s=1.0, spread=2.0, follow_s=120.0)
seeds = st.integers(0, 2**16)
few = settings(max_examples=15)


class Bench:
    def __init__(self, seed=0, noise=0.1, usual=0.0, **changes):
        self.lane = Lane("probe", [replace(RULE, **changes)], Vehicle(), Ring(), {})
        (self.monitor,) = self.lane.monitors
        self.now, self.noise, self.chance = 0.0, noise, random.Random(seed)
        self.read(usual, 30)

    def read(self, value, seconds, doubt=0.0):
        """At 10 Hz. Returns after how long it was first seen raised."""
        raised_s = None
        for tick in range(1, round(10 * seconds) + 1):
            self.now += 0.1
            level = value(tick / 10) if callable(value) else value
            self.lane.residual.values = (level + self.chance.gauss(0, self.noise),)
            self.lane.residual.doubt = doubt
            self.lane.take(self.now)
            if raised_s is None and self.monitor.is_raised:
                raised_s = tick / 10
        return raised_s


def test_twice_the_limit_is_told_after_seven_tenths_of_the_pace_and_more_is_told_sooner():
    delays = [Bench().read(size, 5) for size in (0.7, 2, 4, 20)]
    assert delays[0] is None and delays[1] == pytest.approx(math.log(2), abs=0.25)
    assert delays[1] > delays[2] > delays[3] == 0.1


@few
@given(seeds, st.floats(0.01, 1.5))
def test_noise_raises_nothing_and_a_fault_well_above_it_is_found(seed, noise):
    bench = Bench(seed, noise)
    assert bench.read(0, 60) is None and bench.read(2 + 3 * noise, 5)


def test_a_vehicles_own_offset_is_learnt_and_one_beyond_any_vehicles_is_not():
    bench = Bench(usual=1.5)
    assert bench.monitor.peak < 1 and bench.read(1.5 - 2, 3)
    assert Bench(usual=6).monitor.is_raised


@few
@given(seeds, st.floats(0.5, 1000))
def test_missing_data_adds_no_evidence(seed, gap_s):
    bench = Bench(seed)
    bench.now += gap_s
    assert bench.read(3, 0.1) is None and bench.read(0, 3) is None


@few
@given(seeds, st.floats(0.5, 1000))
def test_missing_data_erases_none(seed, gap_s):
    whole, cut = Bench(seed), Bench(seed)
    assert whole.read(2, 0.4) is cut.read(2, 0.4) is None
    cut.now += gap_s
    assert cut.read(2, 3) <= whole.read(2, 3)
    cut.now += gap_s
    cut.read(0, CLOSING_S - 1)
    assert cut.monitor.is_raised


@few
@given(seeds, st.floats(1.6, 50))
def test_the_reference_stands_still_while_it_is_raised(seed, size):
    bench = Bench(seed)
    bench.read(size, 4)
    learnt = bench.monitor.save()
    bench.read(size, 150)
    assert bench.monitor.is_raised and bench.monitor.save() == learnt
    assert bench.monitor.size == pytest.approx(size, abs=0.15)


def test_it_closes_on_evidence_of_health_and_doubt_is_none():
    bench = Bench()
    bench.read(3, 5)
    bench.read(3, 30, doubt=100)
    assert bench.monitor.is_raised and bench.monitor.score < 0.1
    bench.read(0, CLOSING_S + 3)
    assert not bench.monitor.is_raised


def test_doubt_excuses_as_much_as_it_is():
    assert Bench().read(3, 5, doubt=4) is None and Bench().read(8, 5, doubt=4)


def test_an_error_that_must_last_may_pass():
    assert Bench(lasting_s=8).read(2, 3) is None and Bench(lasting_s=8).read(2, 12)


def test_the_gain_scales_the_limit():
    keen, dull = Bench(), Bench()
    keen.monitor.gain, dull.monitor.gain = 2.0, 0.5
    assert keen.read(0.8, 5) and dull.read(1.6, 5) is None


def test_a_stale_symptom_starts_afresh():
    bench = Bench(is_anchored=False)
    bench.read(3, 5)
    bench.monitor.symptoms[0].is_stale = True
    assert bench.read(3, 10) is None
