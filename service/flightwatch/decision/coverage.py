"""Which checks the data at hand can feed, and so what is watched."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from flightwatch.decision.status import Watch
from flightwatch.residuals.check import Check, Need
from flightwatch.telemetry.samples import Airframe
from flightwatch.telemetry.streams import SUBSYSTEMS, Subsystem
from flightwatch.vehicle.vehicle import Vehicle

_RATE_TOLERANCE = 0.85
_RELEARNING_S = 6.0
_MUTED = Watch("muted", 0.0, (), "muted in the config file")
_RESTLESS = frozenset({"accel", "mag", "baro", "pitot"})
"""Readings that change even while the vehicle stands still."""


@dataclass(frozen=True)
class Coverage:
    runnable: tuple[type[Check], ...]
    watches: dict[Subsystem, Watch]
    """With no scores."""


class Surveyor:
    """Works the coverage out again only when a stream has crossed one of the rates that matter."""

    def __init__(
        self, flight: Vehicle, checks: Sequence[type[Check]], muted: Collection[str], learnt: Collection[str]
    ) -> None:
        self._flight, self._checks, self._muted, self._learnt = flight, checks, muted, set(learnt)
        needs = dict.fromkeys(need for check in checks for need in check.needs if need.stream not in muted)
        self._needs = [(need, flight.tracks[need.stream]) for need in needs]
        self._key: object = None
        self._coverage = Coverage((), {})

    def survey(self, now: float, hindered: dict[Subsystem, str]) -> Coverage:
        is_airborne = self._flight.phase.airborne
        grades = [
            0
            if (rate := track.rate_hz(now) / _RATE_TOLERANCE) < need.least_hz
            or (not track.has_moved and need.must_move and (is_airborne or track.name in _RESTLESS))
            else 1 + (rate >= need.full_hz)
            for need, track in self._needs
        ]
        custom = {
            track.name in self._learnt for track in self._flight.tracks.custom if track.is_current(now, 10.0)
        }
        is_relearning = 0 <= now - self._flight.outage_at < _RELEARNING_S
        key = (grades, self._flight.airframe, custom, is_relearning, hindered)
        if key != self._key:
            by_need = {need: grade for (need, _), grade in zip(self._needs, grades, strict=True)}
            self._key, self._coverage = key, self._cover(by_need, self._flight.airframe, custom)
            for subsystem, reason in hindered.items():
                if self._coverage.watches[subsystem].state == "watched":
                    self._coverage.watches[subsystem] = Watch("degraded", 0.0, (), reason)
            if is_relearning:
                self._coverage.watches.update(_relearning(self._coverage))
        return self._coverage

    def _cover(self, grades: dict[Need, int], airframe: Airframe, custom: set[bool]) -> Coverage:
        suited = [check for check in self._checks if airframe in check.airframes]
        runnable = tuple(
            check
            for check in suited
            if check.subsystem not in self._muted and all(grades.get(need) for need in check.needs)
        )
        watches: dict[Subsystem, Watch] = {}
        for subsystem in SUBSYSTEMS:
            if subsystem in self._muted:
                watches[subsystem] = _MUTED
            elif subsystem == "custom":
                watches[subsystem] = _custom_watch(custom)
            else:
                own = [check for check in suited if check.subsystem == subsystem]
                watch = _watch(subsystem, own, runnable, grades, airframe)
                is_muted = not watch.is_on and any(stream in self._muted for stream in watch.lacking)
                watches[subsystem] = _MUTED if is_muted else watch
        del watches["link"]
        return Coverage(runnable, watches)


def _relearning(coverage: Coverage) -> dict[Subsystem, Watch]:
    return {
        check.subsystem: Watch("degraded", 0.0, (), "it is being learnt again after a gap in the data")
        for check in coverage.runnable
        if not check.spans_outages and coverage.watches[check.subsystem].state == "watched"
    }


def _custom_watch(is_learnt: set[bool]) -> Watch:
    if not is_learnt:
        return Watch("not_watched", 0.0, (), "there is no custom channel", applies=False)
    if is_learnt == {True}:
        return Watch("watched", 0.0, (), "")
    reason = "a custom channel is watched once `flightwatch train` has learnt it"
    return Watch("degraded" if True in is_learnt else "not_watched", 0.0, (), reason)


def _watch(
    subsystem: Subsystem,
    checks: list[type[Check]],
    runnable: tuple[type[Check], ...],
    grades: dict[Need, int],
    airframe: Airframe,
) -> Watch:
    if subsystem == "airspeed" and airframe == "multirotor":
        return Watch("not_watched", 0.0, (), "a multirotor has no airspeed sensor", applies=False)
    needs = [need for check in checks if not check.is_extra for need in check.needs]
    absent = dict.fromkeys(need.stream for need in needs if not grades.get(need))
    slow = dict.fromkeys(need.stream for need in needs if grades.get(need) == 1 and need.stream not in absent)
    reasons = []
    if not needs:
        kind = {"vtol": "a VTOL", "unknown": "a vehicle of unknown type"}.get(
            airframe, "this type of vehicle"
        )
        reasons.append(f"its main checks do not suit {kind}")
    if absent:
        reasons.append(f"no usable {', '.join(absent)}")
    if slow:
        reasons.append(f"{', '.join(slow)} too slow")
    if not any(check in runnable for check in checks):
        return Watch("not_watched", 0.0, (*absent, *slow), "; ".join(reasons))
    return Watch("degraded" if reasons else "watched", 0.0, (*absent, *slow), "; ".join(reasons))
