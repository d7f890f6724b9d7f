"""The autoencoder's evidence: it scores the window once a second, and explains it for an alert."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from flightwatch.config import Config
from flightwatch.decision.signatures import unusual
from flightwatch.decision.symptom import STIRRING, Symptom
from flightwatch.inference.autoencoder import MIN_FILLED, WindowScorer
from flightwatch.inference.bundle import Bundle
from flightwatch.inference.feed import ContextFeed
from flightwatch.inference.localization import Location, edges_of, locate, loss_of
from flightwatch.inference.patches import Floats
from flightwatch.inference.ring import Ring
from flightwatch.inference.rows import FIRST_CUSTOM_IDENTITY, FIRST_MOTOR, IDENTITIES, ROWS, Row, custom_rows
from flightwatch.telemetry.streams import CUSTOM_PREFIX, Subsystem
from flightwatch.telemetry.tracks import HOP_S
from flightwatch.vehicle.vehicle import Vehicle

SOURCE = "autoencoder"
KEPT = 0.85
"""The share of a row's evidence that is left after one more second."""
NEUTRAL_LOG_ODDS = 2.0
"""Less counts as health. Faults are far rarer in flight than among the network's examples."""
MOST_AGAINST, MOST_FOR = 6.0, 15.0
"""What one second may take off the evidence, and add to it."""
_KNOWN_COLUMNS = 450
"""Until the network has seen this much of a flight, its suspicion counts for less."""


def accumulate(evidence: Floats, log_odds: Floats, columns: int) -> Floats:
    """Each row's evidence after one more second, `columns` into the flight."""
    counted = np.minimum(np.maximum(log_odds - NEUTRAL_LOG_ODDS, -MOST_AGAINST), MOST_FOR)
    if columns < _KNOWN_COLUMNS:
        counted = np.minimum(counted, counted * (columns / _KNOWN_COLUMNS))
    return np.maximum(KEPT * evidence + counted, 0)  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Explanation:
    """Each matrix is (row, column), over the ring's newest columns."""

    rows: list[Row]
    channels: list[str]
    """What each row blames."""
    log_odds: Floats
    healthy: Floats
    """The reconstruction of each row's signal."""

    def locate(self, subsystem: Subsystem) -> tuple[list[str], int]:
        """That subsystem's faulty channels, the most suspect first, and how many columns ago it began."""
        own = [place for place, row in enumerate(self.rows) if row.subsystem == subsystem]
        found = locate(self.log_odds[own]) if own else Location([], [], 0)
        return [self.channels[own[place]] for place in found.faulty], found.onset_column

    def tables(self, names: Sequence[str], subsystem: Subsystem) -> tuple[Floats, Floats, Floats]:
        """The reconstruction, loss and edges of these channels. One that is not read has NaN, 0 and 0."""
        healthy, loss = np.zeros((2, len(names), self.log_odds.shape[1]), np.float32)
        healthy[:] = np.nan
        for place in sorted(range(len(self.rows)), key=lambda place: self.rows[place].subsystem == subsystem):
            if (signal := self.rows[place].signal.name) in names:
                healthy[names.index(signal)] = self.healthy[place]
            if self.channels[place] in names:
                loss[names.index(self.channels[place])] = loss_of(self.log_odds[place])
        return healthy, loss, edges_of(loss)


class WindowEvidence:
    def __init__(self, vehicle: Vehicle, ring: Ring, bundle: Bundle, config: Config) -> None:
        self._vehicle, self._ring, self._muted = vehicle, ring, config.muted
        self.feed = ContextFeed(vehicle, ring).put
        manifest, session = bundle.manifest, bundle.autoencoder
        self._raises = session is not None and SOURCE not in config.muted
        learnt = manifest.channels if self._raises else []
        self.custom_channels = [name for name in learnt if name not in config.muted]
        self._scorers: list[WindowScorer] = []
        if session is not None:
            # Custom channels are scored apart, so that they never sway what is said of the vehicle.
            identities = range(FIRST_CUSTOM_IDENTITY, FIRST_CUSTOM_IDENTITY + len(learnt))
            for rows, places in ((ROWS, IDENTITIES), (custom_rows(learnt, manifest.scaling), identities)):
                if kept := [pair for pair in zip(rows, places, strict=True) if not self._is_muted(pair[0])]:
                    self._scorers.append(WindowScorer(session, *zip(*kept, strict=True), ring))  # type: ignore[call-arg, arg-type]
        self._rows = [row for scorer in self._scorers for row in scorer.rows]
        limits = manifest.window_thresholds
        self._gains = np.array(
            [
                config.sensitivity.get(row.subsystem, 1.0)
                / limits.get(row.channel, limits.get(row.subsystem, np.inf))
                for row in self._rows
            ],
            np.float32,
        )
        subsystems = np.array([row.subsystem for row in self._rows])
        self._rows_of = {row.subsystem: np.flatnonzero(subsystems == row.subsystem) for row in self._rows}
        self.windows_scored = 0
        self.start()

    def start(self) -> None:
        self.symptoms = [Symptom(SOURCE, unusual(name)) for name in self._rows_of if self._raises]
        self.score = 0.0
        self._evidence = np.zeros(len(self._rows), np.float32)
        self._is_raised = self._is_scoring = False
        for scorer in self._scorers:
            scorer.start()

    def update(self, now: float) -> bool:
        """Called once a second in the air. Returns whether any symptom stirs."""
        if not self._scorers or self._ring.columns < MIN_FILLED:
            return False
        self._is_scoring = True
        self.windows_scored += 1
        log_odds, is_judged, first = np.zeros(len(self._rows), np.float32), [], 0
        for scorer in self._scorers:
            reading = scorer.score(hold_past=self._is_raised)
            log_odds[first + reading.rows] = reading.newest
            is_judged.append(reading.patches.is_judged)
            first += len(scorer.rows)
        # Missing data adds no evidence and erases none, and nor does the moment of landing.
        is_heard = np.concatenate(is_judged) & self._vehicle.phase.is_flying
        np.copyto(self._evidence, accumulate(self._evidence, log_odds, self._ring.columns), where=is_heard)
        scores = self._evidence * self._gains
        before, self.score = self.score, float(scores.max())
        if not (before or self.score or self._is_raised):
            return False
        for symptom in self.symptoms:
            self._follow(symptom, now, scores, is_heard)
        self._is_raised = any(symptom.is_raised for symptom in self.symptoms)
        return self._is_raised or (self._raises and self.score >= STIRRING)

    def explain(self) -> Explanation | None:
        if not self._is_scoring:
            return None
        log_odds, healthy = map(np.vstack, zip(*(scorer.explain() for scorer in self._scorers), strict=True))
        return Explanation(self._rows, [self._blamed(row) for row in self._rows], log_odds, healthy)

    def _follow(self, symptom: Symptom, now: float, scores: Floats, is_heard: NDArray[np.bool_]) -> None:
        rows = self._rows_of[symptom.signature.subsystem]
        if symptom.is_stale:  # what explained it is over
            symptom.is_stale = symptom.is_raised = False
            self._evidence[rows] = scores[rows] = 0
        was_raised, score = symptom.is_raised, float(scores[rows].max())
        symptom.follow(now, float(is_heard[rows].any()), score, score < STIRRING)
        if score < STIRRING:
            return
        # Evidence is capped each second, so rows may tie, and the network's latest word parts them.
        ranked = sorted(rows[scores[rows] >= STIRRING * score], key=lambda row: -scores[row])
        blamed = [self._blamed(self._rows[row]) for row in ranked]
        if not was_raised and (explanation := self.explain()):
            located, columns = explanation.locate(symptom.signature.subsystem)
            blamed.sort(key=lambda name: located.index(name) if name in located else len(located))
            symptom.onset = now - HOP_S * (columns + 0.5)
        else:
            blamed.sort(key=lambda name: name != symptom.channels[0])
        symptom.channels = tuple(dict.fromkeys(blamed))
        symptom.part = blamed[0].removeprefix(CUSTOM_PREFIX)
        first = next(self._rows[row] for row in ranked if self._blamed(self._rows[row]) == blamed[0])
        symptom.compared_with = tuple(filter(None, (first.signal.name, first.residual.name)))

    def _blamed(self, row: Row) -> str:
        if not row.channel.startswith("motor."):
            return row.channel
        motor, motors = ROWS.index(row) - FIRST_MOTOR, self._vehicle.motors
        return f"output.{(motors[motor] if motor < len(motors) else motor) + 1}"

    def _is_muted(self, row: Row) -> bool:
        return not self._muted.isdisjoint((row.subsystem, row.channel, row.channel.partition(".")[0]))
