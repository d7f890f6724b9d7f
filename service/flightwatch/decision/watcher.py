"""Runs the residuals and the autoencoder over a flight, and says which symptoms stir."""

import math
from collections.abc import Mapping
from itertools import combinations

from flightwatch.config import Config
from flightwatch.decision.coverage import CoverageMonitor
from flightwatch.decision.health_rules import GROUND_RULES, HEALTH_BIT_RULES, HISTORY_RULES
from flightwatch.decision.lane import Lane
from flightwatch.decision.monitor import Monitor
from flightwatch.decision.rule import Rule
from flightwatch.decision.rules import RULES
from flightwatch.decision.symptom import STIRRING, Symptom
from flightwatch.decision.window import WindowEvidence
from flightwatch.inference.bundle import Bundle
from flightwatch.inference.ring import Ring
from flightwatch.inference.rows import READ_RESIDUALS
from flightwatch.residuals.residual import Residual
from flightwatch.telemetry.streams import Subsystem
from flightwatch.vehicle.vehicle import Vehicle

References = dict[str, list[float]]
"""By lane and rule: what a monitor had learnt."""

_WITNESS_GAIN = 1.5
"""Evidence counts for this much more while the autopilot complains of the same sensor."""
_IMU_CHANGE_S = 10.0


class Watcher:
    def __init__(self, vehicle: Vehicle, ring: Ring, bundle: Bundle, config: Config) -> None:
        self._vehicle, self._ring, self._config = vehicle, ring, config
        self._thresholds = bundle.manifest.thresholds
        self.window = WindowEvidence(vehicle, ring, bundle, config)
        muted = config.muted | ({"innovation"} if "autopilot" in config.muted else set())
        rules = (*RULES, *HISTORY_RULES, *GROUND_RULES, *(() if "autopilot" in muted else HEALTH_BIT_RULES))
        self._judges = bundle.judges
        if not bundle.judges:
            rules = tuple(rule for rule in RULES if rule.residual.name in READ_RESIDUALS)
        self.coverage = CoverageMonitor(vehicle, rules, muted, self.window.custom_channels)
        self.start({})
        self.survey(0.0)

    def start(self, saved: Mapping[str, list[float]]) -> None:
        """At take-off and at landing. A flight has its own payload and weather, so it is learnt afresh."""
        self._saved = saved
        self._lanes: dict[str, Lane] = {}
        self._active: list[Lane] = []
        self._monitors: list[Monitor] = []
        self._surveyed: object = None
        self.window.start()

    def references(self, *, only_raised: bool) -> References:
        return {
            f"{lane.key}/{monitor.rule.name}": state
            for lane in self._lanes.values()
            for monitor in lane.monitors
            if (monitor.is_raised or not only_raised) and (state := monitor.save())
        }

    def survey(self, now: float) -> None:
        """Starts and stops residuals as their streams come and go."""
        vehicle = self._vehicle
        runnable = self.coverage.runnable(now)
        situation = vehicle.regime if vehicle.phase.airborne else "ground"
        suspected = set() if "autopilot" in self._config.muted else set(vehicle.unhealthy)
        if 0 <= now - vehicle.imu_changed_at < _IMU_CHANGE_S and "autopilot" not in self._config.muted:
            suspected.add("imu")
        state = (runnable, situation, vehicle.motors, suspected, vehicle.normal.is_known)
        if state != self._surveyed:
            self._surveyed = state
            by_residual: dict[type[Residual], list[Rule]] = {}
            for rule in runnable:
                if not vehicle.normal.is_known and rule in HISTORY_RULES:
                    continue
                if situation in rule.residual.regimes and (rule.fault != "engine" or situation == "wing"):
                    by_residual.setdefault(rule.residual, []).append(rule)
            self._active = [self._lane(rules, situation) for rules in by_residual.values()]
            self._monitors = [monitor for lane in self._active for monitor in lane.monitors]
            for monitor in self._monitors:
                subsystem = monitor.subsystem
                gain = self._config.sensitivity.get(subsystem, 1.0) / self._thresholds.get(
                    monitor.rule.name, 1.0
                )
                monitor.gain = gain * (
                    _WITNESS_GAIN if subsystem in suspected and monitor.rule.pace_s else 1.0
                )
        self.coverage.review(now, self._active)

    def judge(self, now: float) -> list[Symptom]:
        """Runs one hop. Returns the symptoms that stir, or are still raised."""
        stirs = False
        for lane in self._active:
            if now >= lane.due and (lane.pace is None or lane.pace.count):
                lane.due = now + lane.residual.every_s
                if lane.residual.update(now):
                    lane.take(now)
            if lane.is_stirring:
                stirs = True
        return _corroborated(self.stirring(), now) if stirs else []

    def stirring(self) -> list[Symptom]:
        monitors = [monitor for lane in self._active if lane.is_stirring for monitor in lane.monitors]
        symptoms = [symptom for monitor in monitors for symptom in monitor.symptoms] + self.window.symptoms
        return [
            each
            for each in symptoms
            if (each.is_raised or each.score >= STIRRING) and not self._is_muted(each)
        ]

    def scores(self, *, peaks: bool = False) -> dict[Subsystem, float]:
        """Of each subsystem that is watched: now or, with `peaks`, the highest since that was last asked."""
        scores = {name: 0.0 for name, watch in self.coverage.watches.items() if watch.is_on}
        for monitor in self._monitors:
            score, subsystem = monitor.score, monitor.subsystem
            if peaks:
                score, monitor.peak = monitor.peak if monitor.peak > score else score, 0.0
            is_higher = score > scores.get(subsystem, score)
            if is_higher and not (self._config.muted and any(map(self._is_muted, monitor.symptoms))):
                scores[subsystem] = score
        for symptom in self.window.symptoms:
            if symptom.score > scores.get(symptom.signature.subsystem, symptom.score) and not self._is_muted(
                symptom
            ):
                scores[symptom.signature.subsystem] = symptom.score
        return scores

    def suspicions(self) -> list[tuple[str, float]]:
        """Each rule that stirred since the peaks were last asked for, and its peak at a threshold of 1."""
        return [
            (each.rule.name, each.peak / each.gain)
            for each in self._monitors
            if each.peak >= STIRRING * each.gain
        ]

    def has_judged(self, rule: str) -> bool:
        """Whether a rule has had a reading since the last take-off or landing."""
        return any(monitor.rule.name == rule and monitor.level for monitor in self._monitors)

    def _lane(self, rules: list[Rule], situation: str) -> Lane:
        kind = rules[0].residual
        key = f"{kind.name}@{situation}" if kind.differs_by_regime else kind.name
        if rules[0].by_motor:
            key += str(self._vehicle.motors)
        if key not in self._lanes:
            self._lanes[key] = Lane(key, rules, self._vehicle, self._ring, self._saved, self._judges)
        return self._lanes[key]

    def _is_muted(self, symptom: Symptom) -> bool:
        if not self._config.muted:
            return False
        channel = symptom.channels[0] if symptom.channels else ""
        return not self._config.muted.isdisjoint(
            (symptom.signature.subsystem, channel, channel.partition(".")[0])
        )


def _corroborated(symptoms: list[Symptom], now: float) -> list[Symptom]:
    """Two residuals that point at the same fault are together enough, where neither is alone."""
    for first, second in combinations(symptoms, 2):
        is_pair = (
            first.fault == second.fault and first.motor == second.motor and first.residual != second.residual
        )
        if (
            is_pair
            and not (first.is_raised or second.is_raised)
            and (score := math.hypot(first.score, second.score)) >= 1
        ):
            max(first, second, key=lambda each: each.score).follow(now, 0.0, score, is_sound=False)
    return symptoms
