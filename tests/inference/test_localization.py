import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flightwatch.inference.localization import edges_of, locate, loss_of


def quiet(rows=6, columns=100):
    return np.random.default_rng(0).normal(-6, 1, (rows, columns)).astype(np.float32)


@pytest.mark.parametrize("level", [0, 0.3, 5])
def test_a_flat_loss_has_no_edges(level):
    assert not edges_of(np.full((3, 50), level, np.float32)).any()


def test_a_step_lights_its_own_row_where_it_starts_and_where_it_ends():
    loss = np.zeros((3, 50), np.float32)
    loss[1, 20:30] = 1
    assert np.argwhere(edges_of(loss)).tolist() == [[1, 20], [1, 30]]


@given(st.integers(0, 5), st.integers(2, 95), st.permutations(range(6)))
def test_the_row_and_the_onset_are_found_in_any_order(row, length, order):
    log_odds = quiet()
    log_odds[row, -length:] += 12
    found = locate(log_odds[order])
    assert found.faulty == [order.index(row)] and found.onset_column == length - 1


def test_a_dip_an_old_blip_and_a_fault_that_is_over_mislead_nothing():
    log_odds = quiet()
    log_odds[2, -40:], log_odds[2, -20:-17], log_odds[2, -70:-67] = 4, -6, 6
    log_odds[4, 10:60] = 12
    found = locate(log_odds)
    assert (found.faulty, found.onset_column) == ([2], 39)


def test_what_was_not_scored_is_no_fault():
    log_odds = quiet()
    log_odds[0] = log_odds[:, :30] = np.nan
    assert locate(log_odds).faulty == [] and locate(log_odds).ranking[-1] == 0
    assert not loss_of(log_odds[0]).any()
