"""WTDAN at run time: which kind of fault a suspect sensor has. It names faults, and is no alarm by itself."""

from typing import Literal, get_args

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from flightwatch.inference.fault_features import MIN_SAMPLES, fault_features
from flightwatch.inference.growth import drift_probability

Kind = Literal["normal", "constant", "drift", "instant", "bias"]
KINDS: tuple[Kind, ...] = get_args(Kind)
"""In the order of the network's outputs."""
CANNOT_TELL = ("anomaly", 0.0)

_CONTEXT_S = 10.0
_CONTEXT_SAMPLES = 100
"""The network sees the longer of these before the onset. An older jump is not the fault."""
_SUPPORT = np.array(
    [  # constant, drift, instant, bias
        [0.0, 0.5, 0.0, 0.5],  # a small or slow error leaves the readings normal
        [1.0, 0.0, 0.0, 0.0],
        [0.0, 0.8, 0.0, 0.2],  # a bias that steps against a manoeuvre looks like the end of a drift
        [0.0, 0.0, 1.0, 0.0],
        [0.0, 0.0, 0.0, 1.0],
    ]
)
"""For each of the network's answers, the faults that may be behind it."""
_OFFSETS = [1, 3]
"""The columns of drift and bias."""
_STILL = 0.002
"""Of a usual change. PX4 subtracts its estimate of the bias, so a stuck reading still creeps."""
_DOUBT = 0.02
"""Neither witness can rule a kind out alone."""
_LEAST_CONFIDENCE = 0.6


class FaultClassifier:
    def __init__(self, session: onnxruntime.InferenceSession) -> None:
        self._session = session
        self._input = session.get_inputs()[0].name

    def kind_of(
        self,
        readings: NDArray[np.floating],
        period_s: float,
        since_onset_s: float,
        residual: NDArray[np.floating] | None,
    ) -> tuple[str, float]:
        """The kind of a blamed channel's fault and the confidence in it, or CANNOT_TELL.

        `readings` are the channel's own samples, oldest first. `residual` is the history of its disagreement
        with the other sensors, a value a hop.
        """
        period_s, since_onset_s = max(period_s, 1e-4), max(since_onset_s, 0.0)
        shown = round(since_onset_s / period_s + max(_CONTEXT_S / period_s, _CONTEXT_SAMPLES))
        support = self.probabilities(readings[-shown:]) @ _SUPPORT + _DOUBT
        if since_onset_s > period_s * len(readings):  # a jump is then the fault's end, which both kinds have
            support[_OFFSETS] = support[_OFFSETS].mean()
        drift = None if residual is None else drift_probability(residual, since_onset_s)
        if drift is not None:
            support *= np.array([0.5, drift, 0.2, 1 - drift]) + _DOUBT
        confidence = float(support.max() / support.sum())
        return (KINDS[1 + support.argmax()], confidence) if confidence >= _LEAST_CONFIDENCE else CANNOT_TELL

    def probabilities(self, readings: NDArray[np.floating]) -> NDArray[np.float64]:
        """The network's, for each of KINDS, from samples at any rate and in any unit. Too few are normal."""
        readings = readings[np.isfinite(readings)]
        if len(readings) < MIN_SAMPLES:
            return np.array([float(kind == "normal") for kind in KINDS])
        changes = np.diff(readings, prepend=readings[0])
        usual = np.sort(np.abs(changes))[3 * len(changes) // 4]
        settled = np.where(np.abs(changes) < _STILL * usual, 0.0, changes).cumsum()
        logits = self._session.run(None, {self._input: fault_features(settled)[None]})[0][0]
        odds: NDArray[np.float64] = np.exp(logits - logits.max(), dtype=np.float64)
        return odds / float(odds.sum())
