"""Accumulates one rule's evidence. It alone knows of noise, warm-up, gaps and freezing."""

import math
from collections import deque
from collections.abc import Sequence

from flightwatch.decision.measures import own_excess
from flightwatch.decision.noise import Noise
from flightwatch.decision.references import Level, Regression
from flightwatch.decision.rule import Rule
from flightwatch.decision.symptom import STIRRING, Symptom
from flightwatch.residuals.residual import LOG_RATIO, Residual

_LESSON_S, _SHORT_LESSON_S = 0.95, 0.45
"""How often the reference and the noise are learnt."""
_LEAST_READINGS = 1.5
"""However slow the stream, the average spans this many readings: one alone is a snapshot."""
_CALM = 0.35
"""Under this share of its limit, readings may be judged in batches."""
_NOISE_UNKNOWN_S = 10.0
"""Until then a high score may be only noise, so that is learnt whatever the score."""
_SUSPICIOUS = 0.7
"""From this share of its limit, a reference all but stands still."""
_LEARNING_UNDER_SUSPICION = 0.1
"""Enough that a reference which is merely out of date catches up."""
_RETURNED = 0.3
"""A running sum that has come back to this share of its peak is sound: it cannot come back exactly."""


class Monitor:
    def __init__(self, rule: Rule, residual: Residual, state: list[float] | None = None) -> None:
        self.rule, self._residual, self._state = rule, residual, state
        self._is_short = residual.wanders or 0 < rule.follow_s < _NOISE_UNKNOWN_S
        """Its reference is only good for a few seconds, so it must keep up until there is real evidence."""
        self._lesson_s = _SHORT_LESSON_S if self._is_short else _LESSON_S
        self._reach = 1 / (1 - math.exp(-_SHORT_LESSON_S / rule.pace_s)) if rule.pace_s else 0.0
        self.gain = 1.0
        """Multiplies the score: the sensitivity over the threshold."""
        self.symptoms = [
            Symptom(rule.name, rule.fault, residual.name)
            for _ in range(max(1, len(residual.channels)) if rule.by_motor else 1)
        ]
        self.subsystem = self.symptoms[0].signature.subsystem
        self.score = self.size = self.peak = 0.0
        """The worst of its symptoms' scores, the deviation behind it, and the highest score of late."""
        self._restart()

    def _restart(self) -> None:
        self.level: list[float] = []
        """The values and then the conditions, averaged over the rule's pace."""
        self.doubt = self.age_s = 0.0
        self.is_raised = False
        self.headroom = 0.0
        """A reading this near the level cannot raise an alarm within half a second."""
        self._reference: Level | Regression | None = None
        self._noise = Noise(self.rule)
        self._weak: dict[int, float] = {}
        self._lessons: deque[tuple[float, list[float], float]] = deque()
        self._unlearnt_s = self._largest = self._excess = 0.0

    def step(self, now: float, dt: float, reading: Sequence[float], doubt: float, count: int) -> bool:
        """Takes the mean of `count` readings over `dt` seconds. Returns whether any symptom stirs."""
        rule = self.rule
        self.age_s = age_s = self.age_s + dt
        pace_s = max(rule.pace_s, _LEAST_READINGS * dt / count) if rule.pace_s else 0.0
        if not self.level or not rule.pace_s:
            self._begin(reading, doubt)
        else:
            gain = dt / (age_s if age_s < pace_s + dt else pace_s + dt)
            self.level = [level + gain * (new - level) for level, new in zip(self.level, reading)]  # noqa: B905 - strict is slower
            self.doubt += gain * (doubt - self.doubt)
        deviation: Sequence[float] = self.level
        unknown = 0.0
        if self._reference is not None:
            deviation, unknown = self._reference.compare(self.level)
        sizes = rule.by_motor(deviation, self._weak) if rule.by_motor else [rule.measure(deviation)]
        self.size = max(sizes)
        limit = (math.hypot(self._noise.limit, unknown) + self.doubt) / self.gain
        if age_s < 3 * pace_s:  # a short look is little evidence
            limit /= 1 - math.exp(-age_s / pace_s)
        was_stirring, self._excess = self.score >= STIRRING, self.size / limit
        if rule.lasting_s:
            memory_s = rule.lasting_s if self._excess > self.score else rule.pace_s
            self.score += (self._excess - self.score) * dt / (dt + memory_s)
        else:
            self.score = self._excess
        self.headroom = (
            self._reach * (limit - self.size) if self._excess < _CALM and not self.is_raised else 0.0
        )
        if self.score > self.peak:
            self.peak = self.score
        if self.score >= STIRRING or was_stirring or self.is_raised:
            self._judge(now, dt, deviation, sizes, limit)
        self._unlearnt_s += dt
        if self._unlearnt_s >= self._lesson_s and self._reference is not None:
            self._learn(deviation, unknown)
        return self.is_raised or self.score >= STIRRING

    def save(self) -> list[float]:
        return [] if self._reference is None or self._is_short else self._reference.save()

    def _begin(self, reading: Sequence[float], doubt: float) -> None:
        rule = self.rule
        self.level, self.doubt = list(reading), doubt
        if rule.follow_s and self._reference is None:
            self._reference = (Regression if rule.priors else Level)(rule, len(self._residual.values))
            if self._state:
                self._reference.load(self._state, len(reading))
                self._state = None

    def _judge(
        self, now: float, dt: float, deviation: Sequence[float], sizes: list[float], limit: float
    ) -> None:
        rule, residual = self.rule, self._residual
        self._largest = max(self._largest, self.size) if self.is_raised else 0.0
        # Doubt lowers the score, but it is no evidence of health.
        sound = max(STIRRING * self._noise.limit / self.gain, _RETURNED * self._largest * self._is_short)
        for place, (symptom, size) in enumerate(zip(self.symptoms, sizes, strict=True)):
            symptom.follow(
                now,
                dt,
                self.score if size == self.size else min(max(size / limit, 0.0), self.score),
                size < sound,
            )
            if symptom.score < STIRRING:
                continue
            symptom.channels = (
                (residual.channels[place],) if rule.by_motor else rule.blames or residual.blame(deviation)
            )
            symptom.compared_with = residual.channels if rule.by_motor else residual.compared_with
            symptom.part, symptom.motor = residual.part(symptom.channels[0]), place if rule.by_motor else None
            symptom.size, symptom.unit, symptom.limit = size, residual.unit, limit
            if residual.unit == LOG_RATIO:
                symptom.size, symptom.unit = abs(math.expm1(deviation[place])), "share"
        raised = [place for place, symptom in enumerate(self.symptoms) if symptom.is_raised]
        was_raised, self.is_raised = self.is_raised, bool(raised)
        if rule.by_motor:  # a weak motor's own excess is known, so that a second one can show beside it
            self._weak = {motor: own_excess(deviation, motor, self._weak.get(motor), dt) for motor in raised}
        if any(symptom.is_stale for symptom in self.symptoms) or (
            was_raised and not self.is_raised and self._is_short
        ):
            for symptom in self.symptoms:
                symptom.is_raised = symptom.is_stale = False
                symptom.score = 0.0
            self.score = 0.0
            self._restart()

    def _learn(self, deviation: Sequence[float], unknown: float) -> None:
        """Lessons wait for as long as a fault takes to show, so that the start of one is never learnt."""
        assert self._reference is not None
        rule, dt, lessons, self._unlearnt_s = self.rule, self._unlearnt_s, self._lessons, 0.0
        is_suspect = self._excess > (1.0 if self._is_short else _SUSPICIOUS)
        weight = 0.0 if self.is_raised else _LEARNING_UNDER_SUSPICION if is_suspect else 1.0
        trust = (self._noise.limit / math.hypot(self._noise.limit, self.doubt)) ** 2
        wait_s = 0.0 if self._is_short else min(2 * rule.pace_s, self.age_s / 4)
        while lessons and self.age_s - lessons[0][0] > wait_s:
            _, level, span_s = lessons.popleft()
            if weight:
                self._reference.learn(level, span_s * weight, self._noise.limit)
        if weight:
            lessons.append((self.age_s, self.level, dt * (1.0 if self._is_short else trust)))
        if self.age_s < _NOISE_UNKNOWN_S:
            weight = float(self.age_s > rule.pace_s + dt)
        elif rule.unrest is not None:  # no fault moves that
            weight = float(not self.is_raised)
        self._noise.learn(deviation, unknown, dt, weight * trust)
