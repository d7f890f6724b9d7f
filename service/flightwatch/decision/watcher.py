"""Runs the checks and the autoencoder over a flight, and says which symptoms are over their thresholds."""

from collections.abc import Callable
from dataclasses import replace

from flightwatch.config import Config
from flightwatch.decision.coverage import Surveyor
from flightwatch.decision.status import Watch
from flightwatch.decision.symptom import Symptom
from flightwatch.inference.autoencoder import MIN_FILLED, WindowScorer
from flightwatch.inference.bundle import Bundle
from flightwatch.inference.ring import HOP_S
from flightwatch.residuals import CHECKS
from flightwatch.residuals.check import Check
from flightwatch.telemetry.streams import CUSTOM_PREFIX, Subsystem
from flightwatch.vehicle.tracks import Track
from flightwatch.vehicle.vehicle import Vehicle

STIRRING = 0.3
SUSPICIOUS = 0.7
"""A score from which the autoencoder is asked."""
CONFIRMING_LOSS = 3.5
"""In units of its own threshold. Gusts upset the residuals and the autoencoder alike, so it must be sure."""

_NEVER_CONFIRMED = frozenset({"compass_strength"})
"""A healthy vehicle's field wanders with its currents, which surprises the autoencoder too."""
_ASKED_EVERY_S = 0.25
_CUSTOM_SECONDS = 2
"""How many scores in a row a custom channel must be over its threshold."""


class Watcher:
    def __init__(self, flight: Vehicle, bundle: Bundle, config: Config) -> None:
        self._flight, self._config, self._thresholds = flight, config, bundle.manifest.thresholds
        self._scorer = None if bundle.autoencoder is None else WindowScorer(bundle)
        learnt = bundle.manifest.channels if self._scorer else ()
        self._learnt = [
            name for name in learnt if name.startswith(CUSTOM_PREFIX) and name not in config.muted
        ]
        self._surveyor = Surveyor(flight, CHECKS, config.muted, self._learnt)
        self.coverage = self._surveyor.survey(0.0, {})
        self.stand_down()

    def stand_down(self) -> None:
        """The next flight may carry another payload in other weather, so it is learnt afresh."""
        self.stirring: list[Symptom] = []
        self.is_idle = False
        """No check runs until the next survey."""
        self._checks: dict[type[Check], Check] = {}
        self._runnable: tuple[type[Check], ...] = ()
        self._paced: list[tuple[Track | None, Callable[[float], None]]] = []
        self._symptoms: list[Symptom] = []
        self._peaks: dict[Subsystem, float] = {}
        self._scored_at = -1e18
        self._losses: dict[str, float] = {}
        self._custom = self._adopt(Symptom("custom"))
        self._custom_scores: dict[str, list[float]] = {}

    def start_afresh(self, now: float) -> None:
        """After a gap a check's last readings say nothing of the next. One that has a fault keeps it."""
        self._paced, self._runnable, self.is_idle = [], (), True
        self._flight.outage_at = now
        for kind, check in list(self._checks.items()):
            if not check.outlasts_gaps:
                self._checks.pop(kind).rest()

    def survey(self, now: float) -> None:
        hindered = {
            kind.subsystem: reason for kind, check in self._checks.items() if (reason := check.hindrance(now))
        }
        self.coverage, self.is_idle = self._surveyor.survey(now, hindered), False
        if not self._flight.phase.airborne or self.coverage.runnable is self._runnable:
            return
        self._runnable = runnable = self.coverage.runnable
        for kind in set(self._checks) - set(runnable):
            if not self._checks[kind].outlasts_gaps:
                self._checks.pop(kind).rest()
        self._paced, self._symptoms = [], [self._custom]
        for kind in runnable:
            if kind not in self._checks:
                self._checks[kind] = kind(self._flight, now)
            check = self._checks[kind]
            self._paced.append(
                (self._flight.tracks[kind.needs[0].stream] if kind.needs else None, check.update)
            )
            self._symptoms += map(self._adopt, check.symptoms)

    def run_checks(self, now: float) -> None:
        for pace, update in self._paced:
            if pace is None or pace.count:
                update(now)

    def judge(self, now: float, is_second: bool) -> list[Symptom]:
        if is_second and self._learnt and self._flight.tracks.custom:
            self._score_window(now)
            self._score_custom()
        stirring = [symptom for symptom in self._symptoms if symptom.evidence > symptom.stirs_at]
        before, self.stirring = self.stirring, stirring
        firing = []
        for symptom in stirring:
            if symptom not in before:
                self._adopt(symptom).onset = now - HOP_S
            score, subsystem = symptom.score, symptom.diagnosis.subsystem
            if self._config.muted and self._is_muted(symptom):
                continue
            if SUSPICIOUS <= score < 1 and self._is_confirmed(symptom, now):
                symptom.threshold, score = symptom.evidence, 1.0
            if score > self._peaks.get(subsystem, 0.0):
                self._peaks[subsystem] = score
            if score >= 1:
                firing.append(symptom)
        return firing

    def watches(self) -> dict[Subsystem, Watch]:
        scores = self._scores()
        return {
            subsystem: replace(watch, score=scores[subsystem]) if scores.get(subsystem) else watch
            for subsystem, watch in self.coverage.watches.items()
        }

    def take_peaks(self) -> dict[Subsystem, float]:
        """The highest score of each watched subsystem since the last call."""
        peaks, self._peaks = self._peaks, {}
        return self._scores() | peaks

    def _scores(self) -> dict[Subsystem, float]:
        scores = {name: 0.0 for name, watch in self.coverage.watches.items() if watch.is_on}
        for symptom in self._symptoms:
            score, subsystem = symptom.evidence / symptom.threshold, symptom.diagnosis.subsystem
            if score > scores.get(subsystem, score) and not (self._config.muted and self._is_muted(symptom)):
                scores[subsystem] = score
        return scores

    def _adopt(self, symptom: Symptom) -> Symptom:
        sensitivity = self._config.sensitivity.get(symptom.diagnosis.subsystem, 1.0)
        symptom.threshold = self._thresholds.get(symptom.name, 1.0) / sensitivity
        symptom.stirs_at = STIRRING * min(1.0, symptom.threshold)
        return symptom

    def _is_muted(self, symptom: Symptom) -> bool:
        channel = symptom.channels[0] if symptom.channels else ""
        return not self._config.muted.isdisjoint(
            (symptom.diagnosis.subsystem, channel, channel.partition(".")[0])
        )

    def _is_confirmed(self, symptom: Symptom, now: float) -> bool:
        if not symptom.residuals or symptom.name in _NEVER_CONFIRMED:
            return False
        if now - self._scored_at > _ASKED_EVERY_S:
            self._score_window(now)
        witnesses = (*symptom.residuals, *symptom.channels[:1])
        return any(self._losses.get(name, 0.0) >= CONFIRMING_LOSS for name in witnesses)

    def _score_window(self, now: float) -> None:
        ring = self._flight.ring
        if self._scorer is not None and ring.filled >= MIN_FILLED and ring.channels:
            scores = self._scorer.score(ring.channels, ring.values, ring.fresh, ring.filled)
            self._scored_at, self._losses = now, dict(zip(ring.channels, scores.tolist(), strict=True))

    def _score_custom(self) -> None:
        """No physics is known of a user's channels, so the autoencoder alone judges those it learnt."""
        lasting = {}
        for name in self._learnt:
            scores = self._custom_scores.setdefault(name, [0.0] * _CUSTOM_SECONDS)
            scores[:] = [*scores[1:], self._losses.get(name, 0.0)]
            lasting[name] = min(scores)
        ranking = sorted(lasting, key=lambda name: (-lasting[name], name))
        if ranking:
            self._custom.evidence = lasting[ranking[0]]
            self._custom.channels = (ranking[0], *(name for name in ranking[1:] if lasting[name] >= 1))
            self._custom.part = ranking[0].removeprefix(CUSTOM_PREFIX)
