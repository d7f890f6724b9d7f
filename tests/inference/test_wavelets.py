import numpy as np
import pytest
import pywt

from flightwatch.inference.wavelets import FILTERED, SPAN, filter_bank


@pytest.mark.parametrize("levels", [1, 2, 3])
def test_the_matrices_give_what_pywavelets_gives(levels):
    window = np.random.default_rng(levels).normal(size=(4, SPAN)).cumsum(axis=1).astype(np.float32)
    analysis, synthesis = filter_bank(levels)
    smooth = window[:, -FILTERED:] - (window @ analysis).clip(-0.8, 0.8) @ synthesis
    for level in range(1, levels + 1):
        coarse, *details = pywt.wavedec(window, "db10", "symmetric", level)
        shrunk = [pywt.threshold(detail, 0.8, "soft") for detail in details]
        expected = pywt.waverec([coarse, *shrunk], "db10", "symmetric")[:, -FILTERED:]
        np.testing.assert_allclose(smooth[level - 1], expected, atol=1e-4)
