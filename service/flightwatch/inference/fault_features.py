"""What the fault classifier sees of a signal: a few planes, each with one value for every sample.

Training and the runtime both use this. Sensor faults begin or end abruptly, and a vehicle's motion does not,
so most planes show how surprising each change is. None depends on the signal's unit, offset or sign.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

WINDOW = 1024
MIN_SAMPLES = 12
PLANES = ("level", "change", "step", "step over local noise", "spike", "held")
CENTRE = WINDOW // 2

_ORDER = 6
_LAGS = np.abs(np.subtract.outer(np.arange(_ORDER), np.arange(_ORDER)))
_NEIGHBOURHOOD = np.r_[np.ones(10), np.zeros(3), np.ones(10)]
_QUIET = 0.15
"""In units. Keeps ratios finite where a signal does not move."""


def fault_features(samples: NDArray[np.floating]) -> NDArray[np.float32]:
    """(WINDOW, planes) for the newest WINDOW of at least MIN_SAMPLES finite samples.

    The window is rotated until its most surprising jump is at CENTRE, and mirrored so that this jump is
    upward. The network then need not learn each fault again at every place and with either sign.
    """
    signal = np.asarray(samples[-WINDOW:], dtype=np.float64)
    changes = signal[1:] - signal[:-1]
    changes = np.clip(changes / _robust_unit(changes), -1e6, 1e6)

    whitener = _fit_whitener(changes)
    surprises = np.convolve(changes, whitener)[: len(changes)]
    steps = _match(surprises, whitener)
    spikes = _match(surprises, np.convolve(whitener, (1.0, -1.0)))
    noise = _nearby(np.minimum(np.abs(surprises), 3.0)) / _nearby(np.ones(len(changes))) + _QUIET

    places = np.arange(len(changes))
    held = places - np.maximum.accumulate(np.where(changes == 0, -1, places))
    jump = _most_surprising(np.minimum(np.abs(steps), 1.5 * np.abs(changes)) / np.sqrt(noise), held)
    sign = -1.0 if changes[jump] < 0 else 1.0
    level = changes.cumsum()
    level = (level - level[jump] + changes[jump] / 2) / (abs(changes[jump]) + 1)
    sizes = (sign / 3) * np.array([changes, steps, 0.7 * steps / noise, spikes], dtype=np.float32)

    planes = np.zeros((WINDOW, len(PLANES)), dtype=np.float32)
    shown = planes[: len(changes)]
    shown[:, 0] = np.arcsinh(sign * level) / 2
    shown[:, 1:5] = np.copysign(np.log1p(sizes * sizes), sizes).T  # flat near 0, where the noise is
    shown[:, 5] = np.log1p(held)
    planes[len(changes) :, 5] = -0.5  # no sample here
    return np.roll(planes, CENTRE - jump, axis=0)


def _most_surprising(jumps: Floats, held: NDArray[np.intp]) -> int:
    """The place of the greatest jump, or of the last change before a hold far longer than any other."""
    end = int(held.argmax())
    start = end + 1 - int(held[end])
    next_longest = max(held[:start].max(initial=0), held[end + 1 :].max(initial=0))
    if 2 * held[end] / (next_longest + 1) > jumps.max():
        return max(start - 1, 0)
    return int(jumps.argmax())


def _robust_unit(changes: Floats) -> float:
    """The root mean square change, less the largest two, which a fault would account for."""
    sizes = np.partition(np.abs(changes), -3)
    third = sizes[-3]
    if third == 0:
        return float(sizes.max()) / 20 or 1.0
    rest = sizes[:-2] / third
    return float(third * np.sqrt(rest @ rest / len(rest)))


def _fit_whitener(changes: Floats) -> Floats:
    """The filter that leaves what the changes' past cannot predict (Yule-Walker)."""
    padded = np.concatenate((np.clip(changes, -3.0, 3.0), np.zeros(_ORDER)))
    covariances = np.correlate(padded, padded[:-_ORDER])
    correlations = covariances / (covariances[0] * 1.01 + 4.0)  # shrunk, most where samples are few
    correlations[0] = 1.0
    return np.concatenate(([1.0], -np.linalg.solve(correlations[_LAGS], correlations[1:])))


def _match(surprises: Floats, pattern: Floats) -> Floats:
    """At each place, the least-squares size of `pattern` starting there. The newest see only its head."""
    sizes = np.correlate(surprises, pattern, "full")[len(pattern) - 1 :]
    energy = (pattern * pattern).cumsum()
    sizes[: -len(pattern)] /= energy[-1]
    sizes[-len(pattern) :] /= energy[::-1]
    return sizes


def _nearby(values: Floats) -> Floats:
    """The sum over each place's neighbours, less the nearest, which share a spike with it."""
    half = len(_NEIGHBOURHOOD) // 2
    return np.convolve(values, _NEIGHBOURHOOD)[half:-half]
