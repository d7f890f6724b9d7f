import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flightwatch.inference.localization import locate, roberts

NAMES = list("abcdefgh")


def quiet():
    return np.random.default_rng(0).uniform(0.1, 0.2, (8, 100)).astype(np.float32)


def test_roberts_cross_worked_by_hand():
    # Sx = 7 - 1 and Sy = 10 - 2.
    assert roberts(np.float32([1, 10]), np.float32([2, 7])).tolist() == [0, 10]


def test_a_healthy_matrix_has_no_faulty_row():
    location = locate(quiet(), NAMES)
    assert (location.faulty, location.onset_column) == ([], None)


def test_what_lifts_every_row_is_no_fault_of_one():
    loss = quiet()
    loss[:, 40:] += 5
    assert locate(loss, NAMES).faulty == []


@pytest.mark.parametrize("age", [2, 10, 60])
def test_the_faulty_row_and_its_onset_are_found_and_not_its_neighbours(age):
    loss = quiet()
    loss[3, -age:] = 4
    location = locate(loss, NAMES)
    assert (location.faulty, location.onset_column) == ([3], age - 1)


def test_a_fault_that_is_over_does_not_outrank_one_that_goes_on():
    loss = quiet()
    loss[1, 20:50], loss[6, -8:] = 30, 2
    assert locate(loss, NAMES).faulty == [6]


@given(st.permutations(range(8)))
def test_two_faults_are_named_in_any_order_of_rows(order):
    loss = quiet()
    loss[2, -30:], loss[5, -12:] = 3, 4
    names = [NAMES[row] for row in order]
    assert [names[row] for row in locate(loss[order], names).faulty] == ["f", "c"]
