"""What an alert shows for itself: its channels, onset and plots from the ring buffer, and WTDAN's kind."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from flightwatch.alerts.alert import Evidence
from flightwatch.alerts.catalogue import UNCLASSIFIED
from flightwatch.decision.lane import DEVIATION_PREFIX, RESIDUAL_PREFIX
from flightwatch.decision.signatures import Certainty
from flightwatch.decision.symptom import Symptom
from flightwatch.decision.window import Explanation, WindowEvidence
from flightwatch.inference.autoencoder import EXPLAINED_COLUMNS
from flightwatch.inference.bundle import Bundle
from flightwatch.inference.classifier import FaultClassifier
from flightwatch.inference.ring import Ring
from flightwatch.telemetry.clock import Clock
from flightwatch.telemetry.tracks import HOP_S
from flightwatch.vehicle.vehicle import Vehicle

_MOST_CHANNELS = 4
_MOST_SIGNALS = 5
_LOCATED = frozenset({"imu", "compass", "barometer", "airspeed", "gps"})
_STALE_COLUMNS = 25
"""A value held for longer than this is drawn as a gap."""
_RISEN = 0.15
"""A deviation began where it last stood this share of the way from its usual level to its present one."""


@dataclass(frozen=True)
class Review:
    channels: tuple[str, ...]
    onset: float
    evidence: Evidence | None


class Reviewer:
    def __init__(
        self, vehicle: Vehicle, ring: Ring, window: WindowEvidence, bundle: Bundle, clock: Clock
    ) -> None:
        self._vehicle, self._ring, self._window, self._clock = vehicle, ring, window, clock
        self._classifier = None if bundle.classifier is None else FaultClassifier(bundle.classifier)

    def review(self, symptom: Symptom, now: float, blamed: tuple[str, ...] = ()) -> Review:
        """`blamed` are the channels that its alert names, where it has one already."""
        ring, explanation = self._ring, self._window.explain()
        located, columns = _locate(symptom, explanation)
        blamed = blamed or located or symptom.channels
        onset = now - HOP_S
        deviation = self._deviation(symptom)
        if located:
            onset = now - HOP_S * (columns + 0.5)
        elif deviation is not None:
            usual = float(np.median(deviation[-EXPLAINED_COLUMNS:]))
            calm = np.flatnonzero(
                deviation <= min(usual, deviation[-1] / 2) * (1 - _RISEN) + _RISEN * deviation[-1]
            )
            onset = now - HOP_S * (len(deviation) - (calm[-1] if len(calm) else 0))
        elif symptom.onset is not None:
            onset = symptom.onset
        names = dict.fromkeys((*blamed[:1], *_alike_first(symptom), *blamed))
        rows = [ring.channels.index(name) for name in names if name in ring.channels][:_MOST_SIGNALS]
        if deviation is not None:
            rows.append(ring.channels.index(symptom.row))
        evidence = self._evidence(rows, symptom, explanation, now) if rows and ring.filled else None
        return Review(blamed[:_MOST_CHANNELS], float(onset), evidence)

    def channels(self, symptom: Symptom) -> tuple[str, ...]:
        """The most suspect first."""
        explanation = self._window.explain() if symptom.signature.subsystem in _LOCATED else None
        return _locate(symptom, explanation)[0] or symptom.channels

    def classify(self, symptom: Symptom, since_onset_s: float) -> tuple[str, float]:
        """The kind of a sensor's fault and the confidence in it, which is 0 if it cannot be told."""
        if self._classifier is None or not symptom.channels:
            return UNCLASSIFIED, 0.0
        track, axis = self._vehicle.tracks.locate(symptom.channels[0])
        readings = np.array([sample[axis] for sample in track.recent])
        return self._classifier.kind_of(readings, track.period, since_onset_s, self._deviation(symptom))

    def _deviation(self, symptom: Symptom) -> NDArray[np.float32] | None:
        ring = self._ring
        if symptom.row not in ring.channels or not ring.filled:
            return None
        return ring.values[ring.channels.index(symptom.row), -ring.filled :]

    def _evidence(
        self, rows: list[int], symptom: Symptom, explanation: Explanation | None, now: float
    ) -> Evidence:
        ring = self._ring
        columns = min(ring.filled, EXPLAINED_COLUMNS)
        names = [ring.channels[row] for row in rows]
        is_deviation = np.array([name == symptom.row for name in names])
        places = np.arange(ring.filled)
        held_for = places - np.maximum.accumulate(
            np.where(ring.fresh[rows, -ring.filled :], places, -1), axis=1
        )
        is_gap = (held_for[:, -columns:] > _STALE_COLUMNS) & ~is_deviation[:, None]

        if explanation is None:
            loss = edges = np.zeros((len(rows), columns), np.float32)
            reconstruction = loss + np.float32(np.nan)
        else:
            reconstruction, loss, edges = explanation.tables(names, symptom.signature.subsystem)
        return Evidence(
            times_s=np.round(self._clock.reported(now) - HOP_S * np.arange(columns)[::-1], 3).tolist(),
            channels=[name.replace(DEVIATION_PREFIX, RESIDUAL_PREFIX) for name in names],
            units=[ring.units[row] for row in rows],
            signals=np.where(is_gap, np.nan, ring.values[rows, -columns:]).tolist(),
            reconstruction=reconstruction.tolist(),
            loss=loss.tolist(),
            edges=edges.tolist(),
            limits=[symptom.limit if name == symptom.row else None for name in names],
        )


def _locate(symptom: Symptom, explanation: Explanation | None) -> tuple[tuple[str, ...], int]:
    """The blamed sensor's axes in which the autoencoder sees the fault, and how many columns ago it began.

    A rule that averages, or that reads only the field's strength, knows neither as well.
    """
    subsystem, certainty = symptom.signature.subsystem, symptom.signature.certainty
    if (
        explanation is None
        or subsystem not in _LOCATED
        or certainty == Certainty.CERTAIN
        or not symptom.channels
    ):
        return (), 0
    faulty, columns = explanation.locate(subsystem)
    stream = symptom.channels[0].partition(".")[0]
    own = tuple(name for name in faulty if name.partition(".")[0] == stream)
    return (own, columns) if own[:1] == tuple(faulty[:1]) else ((), 0)


def _alike_first(symptom: Symptom) -> list[str]:
    """What it was compared with, the blamed channel's own axis first."""
    axis = symptom.channels[0].rpartition(".")[2] if symptom.channels else ""
    return sorted(symptom.compared_with, key=lambda name: name.rpartition(".")[2] != axis)
