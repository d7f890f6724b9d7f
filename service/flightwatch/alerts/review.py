"""What the networks make of a symptom: the autoencoder's channels, onset and evidence, and WTDAN's kind."""

import numpy as np
from numpy.typing import NDArray

from flightwatch.alerts.alert import Evidence
from flightwatch.alerts.catalogue import UNCLASSIFIED
from flightwatch.alerts.manager import Review
from flightwatch.decision.symptom import Symptom
from flightwatch.inference.autoencoder import MIN_FILLED, Explanation, WindowScorer
from flightwatch.inference.bundle import Bundle
from flightwatch.inference.classifier import FaultClassifier
from flightwatch.inference.layout import RESIDUAL_PREFIX
from flightwatch.inference.localization import onset_of
from flightwatch.inference.ring import HOP_S
from flightwatch.telemetry.clock import Clock
from flightwatch.vehicle.vehicle import Vehicle

_MOST_CHANNELS = 4
_EVIDENCE_ROWS = 6
_EVIDENCE_COLUMNS = 200
_STANDING_S = 0.6
_LATELY_S = 15.0
_SPIKES_SHOW_S = 0.06
"""With samples closer than this, a spike is found by its own check and raises no other."""
_EARLIER_ONSET_S = 3.0
"""How much further back than the check the autoencoder may put an onset."""


class NetworkReviewer:
    def __init__(self, flight: Vehicle, bundle: Bundle, clock: Clock) -> None:
        self._flight, self._clock = flight, clock
        self._scorer = None if bundle.autoencoder is None else WindowScorer(bundle)
        self._classifier = None if bundle.classifier is None else FaultClassifier(bundle.classifier)

    def locate(self, symptom: Symptom, now: float) -> Review:
        ring = self._flight.ring
        if self._scorer is None or ring.filled < MIN_FILLED or not ring.channels:
            return Review(symptom.channels, symptom.onset, None)
        explanation = self._scorer.explain(ring.channels, ring.values, ring.fresh, ring.filled)
        names = (*symptom.channels, *symptom.residuals)
        own = [ring.channels.index(name) for name in names if name in ring.channels]
        onset = symptom.onset
        for row in [row for row in explanation.faulty if row in own][:1]:
            edge = now - (onset_of(explanation.edges[row]) + 1) * HOP_S
            onset = min(onset, edge) if edge > onset - _EARLIER_ONSET_S else onset
        upset = [ring.channels[row] for row in explanation.faulty]
        channels = dict.fromkeys(
            name for name in (*symptom.channels, *upset) if not name.startswith(RESIDUAL_PREFIX)
        )
        rows = list(dict.fromkeys(own + explanation.ranking))[:_EVIDENCE_ROWS]
        return Review(tuple(channels)[:_MOST_CHANNELS], onset, self._evidence(explanation, rows, now))

    def classify(self, channel: str) -> tuple[str, float]:
        if self._classifier is None:
            return UNCLASSIFIED, 0.0
        track, axis = self._flight.tracks.locate(channel)
        readings = np.array([sample[axis] for sample in track.recent])
        (verdict,) = self._classifier.classify([readings])
        # A sensor that is read faster than it updates repeats, and a manoeuvre can look like a spike.
        lately = readings[-max(12, round(_LATELY_S / track.period)) :]
        changes = np.flatnonzero(np.diff(lately, prepend=np.nan, append=np.nan))
        *shorter, longest = np.sort(np.diff(changes)).tolist()
        has_stood = longest >= max(3, _STANDING_S / track.period, 2 * max(shorter, default=0) + 1)
        is_ruled_out = {"normal": True, "constant": not has_stood, "instant": track.period < _SPIKES_SHOW_S}
        return (UNCLASSIFIED, 0.0) if is_ruled_out.get(verdict.kind) else (verdict.kind, verdict.confidence)

    def _evidence(self, explanation: Explanation, rows: list[int], now: float) -> Evidence:
        def table(matrix: NDArray[np.float32]) -> list[list[float]]:
            cells: list[list[float]] = np.nan_to_num(matrix[rows, -_EVIDENCE_COLUMNS:]).tolist()
            return cells

        ring, newest = self._flight.ring, self._clock.reported(now)
        ages = np.arange(min(explanation.signals.shape[1], _EVIDENCE_COLUMNS))[::-1] * HOP_S
        return Evidence(
            times_s=np.round(newest - ages, 3).tolist(),
            channels=[ring.channels[row] for row in rows],
            units=[ring.units[row] for row in rows],
            signals=table(explanation.signals),
            reconstruction=table(explanation.reconstruction),
            loss=table(explanation.loss),
            edges=table(explanation.edges),
        )
