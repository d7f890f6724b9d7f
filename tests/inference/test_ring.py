import random

import numpy as np
import pytest

from flightwatch.inference.ring import Ring
from flightwatch.telemetry.tracks import WINDOW


@pytest.mark.parametrize("seed", range(4))
def test_the_window_is_the_newest_columns_whenever_it_is_read(seed):
    chance, ring, hops = random.Random(seed), Ring(), 4 * WINDOW
    values, fresh = np.zeros((0, hops), np.float32), np.zeros((0, hops), bool)
    for hop in range(hops):
        if hop == 3 or chance.random() < 0.002:
            first = chance.random()
            ring.add_channel(f"c{hop}", "", first)
            values = np.vstack((values, np.full(hops, first, np.float32)))
            fresh = np.vstack((fresh, np.zeros(hops, bool)))
        for row in range(len(values)):
            if chance.random() < 0.5:
                value = chance.gauss(0, 100)
                ring.put(slice(row, row + 1), (value,))
                values[row, hop:], fresh[row, hop] = value, True
        ring.advance()
        if chance.random() < 0.02:
            assert ring.filled == min(hop + 1, WINDOW)
            real = slice(hop + 1 - ring.filled, hop + 1)
            assert np.array_equal(ring.fresh[:, -ring.filled :], fresh[:, real])
            assert np.array_equal(ring.values[:, -ring.filled :], values[:, real])
