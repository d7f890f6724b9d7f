"""The db10 filter bank with a soft threshold, as two matrix products.

The low-pass signal Yk is the window with its detail bands 1 to k soft-thresholded. A soft threshold takes
`clip(w, -limit, limit)` off a coefficient w, so Yk is the window less a linear function of its clipped
details. Both linear maps are worked out once, and only for the newest columns.
"""

from functools import cache

import numpy as np
import pywt
from numpy.typing import NDArray

WAVELET = "db10"
EDGE_MODE = "symmetric"
LEVELS = 3
SPAN = 160
"""The columns that are read: those that are filtered, and the 134 that three levels reach back."""
FILTERED = 24
"""The newest columns, for which the low-pass signals are given."""


@cache
def filter_bank(levels: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """`analysis` (SPAN, detail) and `synthesis` (level, detail, FILTERED).

    `window @ analysis` are the detail coefficients that touch the filtered columns, and
    `details @ synthesis[k - 1]` is what those of bands 1 to k add to them.
    """
    analysis = []
    synthesis = []
    smooth = np.eye(SPAN)
    lengths: list[int] = []
    for level in range(levels):
        lengths.append(smooth.shape[1])
        smooth, detail = pywt.dwt(smooth, WAVELET, EDGE_MODE)
        added = pywt.idwt(None, np.eye(detail.shape[1]), WAVELET, EDGE_MODE)[:, : lengths[-1]]
        for length in reversed(lengths[:-1]):
            added = pywt.idwt(added, None, WAVELET, EDGE_MODE)[:, :length]
        touching = added[:, -FILTERED:].any(axis=1)
        analysis.append(detail[:, touching])
        synthesis.append(np.multiply.outer(np.arange(levels) >= level, added[touching, -FILTERED:]))
    return np.hstack(analysis).astype(np.float32), np.concatenate(synthesis, axis=1).astype(np.float32)
