"""Each subsystem's threshold on the evidence, from healthy flights that the network did not train on."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import onnxruntime

from flightwatch.decision.window import KEPT, MOST_FOR
from flightwatch.evaluation.labels import Label
from flightwatch.inference.patches import Floats
from flightwatch.inference.rows import ROWS, Row
from flightwatch_training.data.material import Take
from flightwatch_training.train.autoencoder.segments import HEALTHY, healthy_segment
from flightwatch_training.train.autoencoder.trainer import evidence_of, score_stretch

MARGIN = 1.1
"""Over the healthy peak, for the vehicles that were not there."""
LOWEST = 20.0
"""A few odd vehicles make the peaks, so a subsystem that met none is not trusted to be quieter than this."""
HIGHEST = 0.6 * MOST_FOR / (1 - KEPT)
"""Six seconds of certainty are always enough."""
CUSTOM = 10.0
"""A custom channel's, until the user's own flights ask for more."""

Peaks = dict[str, float]
"""The highest evidence, by subsystem or custom channel."""


def peaks_of(log_odds: Floats, rows: Sequence[Row] = ROWS) -> Peaks:
    peaks: Peaks = {}
    for row, peak in zip(rows, evidence_of(log_odds).max(axis=0, initial=0).tolist(), strict=True):
        name = row.channel if row.subsystem == "custom" else row.subsystem
        peaks[name] = max(peak, peaks.get(name, 0.0))
    return peaks


def healthy_evidence(session: onnxruntime.InferenceSession, label: Label, takes: Sequence[Take]) -> Peaks:
    peaks = []
    for take in takes:
        segment = healthy_segment(take.stretch, label)
        if len(segment.stretch):
            log_odds = score_stretch(session, segment.stretch)
            peaks.append(peaks_of(np.where(segment.truth[:, 0] == HEALTHY, log_odds, np.float32(np.nan))))
    return highest(peaks)


def highest(peaks: Iterable[Mapping[str, float]]) -> Peaks:
    result: Peaks = {}
    for each in peaks:
        result |= {name: max(peak, result.get(name, 0.0)) for name, peak in each.items()}
    return result


def above(peaks: Mapping[str, float], margin: float = MARGIN, lowest: float = LOWEST) -> dict[str, float]:
    return {name: round(min(max(margin * peak, lowest), HIGHEST), 2) for name, peak in peaks.items()}


def fit_window_thresholds(flights: Iterable[Peaks]) -> dict[str, float]:
    """For no false alarm at all."""
    return above(highest([dict.fromkeys((row.subsystem for row in ROWS), 0.0), *flights])) | {
        "custom": CUSTOM
    }
