"""The result of the checks at rest."""

from collections.abc import Collection

from flightwatch.alerts.catalogue import CATALOGUE
from flightwatch.decision.health_rules import HEALTH_BIT_RULES
from flightwatch.decision.watcher import Watcher
from flightwatch.residuals.at_rest import GravityAtRest
from flightwatch.vehicle.vehicle import Vehicle


def failures_at_rest(watcher: Watcher, vehicle: Vehicle, muted: Collection[str]) -> list[str] | None:
    """What is wrong, in a few words each. None if nothing is, but the vehicle was never seen at rest."""
    of_health_bits = {rule.name for rule in HEALTH_BIT_RULES}
    failures = [
        CATALOGUE[each.fault].message(each.part).partition(":")[0]
        for each in watcher.stirring()
        if each.is_raised and each.source not in of_health_bits and not vehicle.phase.airborne
    ]
    if "autopilot" not in muted:
        failures += [f"Autopilot calls {name} unhealthy" for name in vehicle.unhealthy if name not in muted]
    return failures if failures or watcher.has_judged(GravityAtRest.name) else None
