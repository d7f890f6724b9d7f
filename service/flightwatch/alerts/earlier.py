"""Alarms that are left from before the last take-off, landing or restart, and what may close them."""

from collections.abc import Mapping

from flightwatch.alerts.alert import AlertEvent
from flightwatch.alerts.manager import AlertManager
from flightwatch.decision.health_rules import BALANCE_RULE
from flightwatch.decision.symptom import Symptom
from flightwatch.decision.watcher import References, Watcher
from flightwatch.telemetry.streams import Subsystem
from flightwatch.vehicle.vehicle import Vehicle


class EarlierAlarms:
    def __init__(self, alerts: AlertManager, watcher: Watcher, vehicle: Vehicle) -> None:
        self._alerts, self._watcher, self._vehicle = alerts, watcher, vehicle

    def references(self) -> References:
        """As they stood before each fault, so that it is not learnt as normal."""
        return {key: state for each in self._alerts.incidents for key, state in each.references.items()}

    def news_on_ground(self, stirring: list[Symptom]) -> list[Symptom]:
        """Only a flight closes an alarm that is left from one, so nothing on the ground may take it over."""
        left = self._subsystems(judged_now=False)
        return [each for each in stirring if each.signature.subsystem not in left]

    def prove(self, now: float, peaks: Mapping[Subsystem, float]) -> list[AlertEvent]:
        """Takes one second, with each subsystem's highest score in it."""
        vehicle, watches = self._vehicle, self._watcher.coverage.watches
        if vehicle.phase.is_flying:
            shown = {name for name in peaks if watches[name].state == "watched"}
            if vehicle.normal.motors:  # a fault that only the history shows waits for that to be compared
                shown -= self._subsystems(judged_now=False, rule=BALANCE_RULE)
        elif vehicle.phase.airborne:
            shown = set()
        else:
            shown = self._subsystems(judged_now=True) - self._subsystems(judged_now=False)
        return self._alerts.prove(now, {name: score for name, score in peaks.items() if name in shown})

    def _subsystems(self, *, judged_now: bool, rule: str | None = None) -> set[Subsystem]:
        """By whether the rule that raised each alarm has had readings since."""
        return {
            each.alert.subsystem
            for each in self._alerts.incidents
            if each.cause is None
            and rule in (None, each.alert.raised_by)
            and self._watcher.has_judged(each.alert.raised_by) == judged_now
        }
