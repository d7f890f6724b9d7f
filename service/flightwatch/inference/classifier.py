"""WTDAN at run time: which kind of fault a suspect sensor has. It names faults, and is no alarm by itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from flightwatch.inference.fault_features import MIN_SAMPLES, fault_features

Kind = Literal["normal", "constant", "drift", "instant", "bias"]
KINDS: tuple[Kind, ...] = get_args(Kind)
"""In the order of the network's outputs."""


@dataclass(frozen=True)
class Verdict:
    kind: Kind
    confidence: float
    """The network's probability for that kind, or 0 where there were too few samples to judge."""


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
        """The kind of a blamed channel's fault and the confidence in it, or ("anomaly", 0.0)."""
        (verdict,) = self.classify([readings])
        return ("anomaly", 0.0) if verdict.kind == "normal" else (verdict.kind, verdict.confidence)

    def classify(self, samples: Sequence[NDArray[np.floating]]) -> list[Verdict]:
        """A verdict for each array: one channel's own samples, oldest first, at any rate and in any unit."""
        signals = [signal[np.isfinite(signal)] for signal in map(np.asarray, samples)]
        verdicts = [Verdict("normal", 0.0)] * len(signals)
        judged = [index for index, signal in enumerate(signals) if len(signal) >= MIN_SAMPLES]
        if judged:
            features = np.stack([fault_features(signals[index]) for index in judged])
            for index, logits in zip(
                judged, self._session.run(None, {self._input: features})[0], strict=True
            ):
                confidence = 1 / np.exp(logits - logits.max()).sum()
                verdicts[index] = Verdict(KINDS[logits.argmax()], float(confidence))
        return verdicts
