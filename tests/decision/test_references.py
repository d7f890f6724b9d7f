import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flightwatch.decision.references import Level, Regression
from flightwatch.decision.rule import Rule
from flightwatch.residuals.residual import Residual


def rule(**changes):
    return Rule("test", "gyro", Residual, 0.1, 0.5, 1.0, 60.0, **changes)


def taught(reference, levels):
    for level in levels:
        reference.compare(level)
        reference.learn(level, 1.0, 0.1)
    return reference


@pytest.mark.parametrize(("kind", "priors"), [(Level, ()), (Regression, ((0, 1),))])
@given(st.floats(-1, 1))
def test_it_starts_from_zero_or_the_first_reading_and_narrows_to_this_vehicle(kind, priors, offset):
    level = [offset, 0.0]
    assert kind(rule(priors=priors, is_anchored=False), 1).compare(level)[0] == [0]
    reference = kind(rule(priors=priors), 1)
    assert reference.compare(level) == ([offset], pytest.approx(1))
    (deviation,), unknown = taught(reference, [level] * 40).compare([offset + 0.5, 0.0])
    assert deviation == pytest.approx(0.5, abs=0.02) and unknown < 0.1


def test_a_level_does_not_vouch_for_what_a_changed_condition_may_add():
    reference = taught(Level(rule(), 1), [[0.0, 2.0]] * 40)
    assert reference.compare([0.0, 2.7])[1] - reference.compare([0.0, 2.0])[1] == pytest.approx(0.7)


@given(st.floats(-2, 2), st.integers(0, 99))
def test_a_regression_learns_a_slope_and_doubts_conditions_that_it_has_not_met(slope, seed):
    chance = random.Random(seed)
    levels = [[0.3 + slope * math.sin(at) + chance.gauss(0, 0.02), math.sin(at), 0.0] for at in range(60)]
    reference = taught(Regression(rule(priors=((0, 1), (0, 1))), 1), levels)
    (deviation,), unknown = reference.compare([0.8 + slope, 1.0, 0.0])
    assert deviation == pytest.approx(0.5, abs=0.06) and unknown < 0.3
    assert reference.compare([0.8, 0.0, 1.0])[1] > 1


@pytest.mark.parametrize(("kind", "priors"), [(Level, ()), (Regression, ((0, 1),))])
def test_what_is_saved_is_loaded_unless_it_is_of_another_shape(kind, priors):
    learnt = taught(kind(rule(priors=priors), 1), [[0.4 + at % 2, at % 2] for at in range(30)])
    loaded, refused, fresh = (kind(rule(priors=priors), 1) for _ in range(3))
    loaded.load(learnt.save(), 2)
    refused.load([*learnt.save(), 0.0], 2)
    assert loaded.compare([3.0, 1.0])[0] == learnt.compare([3.0, 1.0])[0] != fresh.compare([3.0, 1.0])[0]
    assert refused.compare([3.0, 1.0]) == fresh.compare([3.0, 1.0])
