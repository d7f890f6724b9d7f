"""Which rules the data at hand can feed, and so what is watched: where a fault would be found."""

from collections.abc import Collection, Sequence

from flightwatch.decision.lane import Lane
from flightwatch.decision.rule import Rule
from flightwatch.decision.signatures import SIGNATURES
from flightwatch.decision.status import Watch
from flightwatch.residuals.motors import UNKNOWN_MOTORS
from flightwatch.residuals.residual import Need
from flightwatch.telemetry.streams import SUBSYSTEMS, Subsystem
from flightwatch.vehicle.vehicle import WINGED, Vehicle

_RATE_TOLERANCE = 0.85
_LEARNING_S = 3.0
_LAPSED_S = 4.0
"""A residual that has had no reading for this long watches nothing."""
_MUTED = Watch(
    "muted", 0.0, (), "muted in the config file", remedy="take it out of `mute` in the config file"
)
_SENSORS = frozenset({"accel", "mag", "baro", "voltage"})
"""On the ground any reading may stand still, but these read 0 only when they are not fitted."""
_WORDS = {
    "accel": "accelerometer", "mag": "compass", "baro": "barometer", "gps": "GPS fix",
    "gps_velocity": "GPS velocity", "pitot": "airspeed sensor", "output": "motor outputs",
    "voltage": "battery voltage", "attitude_target": "attitude target",
}  # fmt: skip
_LOG_MORE = "send or log it, fast enough: `flightwatch check` and `flightwatch inspect` say how"
_STATE_IT = "state the airframe and its outputs in the config file"


class CoverageMonitor:
    """`watches` stays the same object for as long as nothing changes, and holds no scores."""

    def __init__(
        self, vehicle: Vehicle, rules: Sequence[Rule], muted: Collection[str], learnt: Collection[str]
    ) -> None:
        self._vehicle, self._rules, self._muted, self._learnt = vehicle, rules, muted, set(learnt)
        needs = dict.fromkeys(
            need for rule in rules for need in rule.residual.needs if need.stream not in muted
        )
        self._needs = [(need, vehicle.tracks[need.stream]) for need in needs]
        self._clear_at = 0.0
        self._fed: object = None
        self._reviewed: object = None
        self._grades: dict[Need, int] = {}
        self._runnable: tuple[Rule, ...] = ()
        self.watches: dict[Subsystem, Watch] = {}

    def runnable(self, now: float) -> tuple[Rule, ...]:
        vehicle = self._vehicle
        is_airborne = vehicle.phase.airborne
        grades = [
            0
            if (rate := track.rate_hz(now) / _RATE_TOLERANCE) < need.least_hz
            or (
                not track.has_moved
                and ((need.must_move and is_airborne) or (track.name in _SENSORS and not any(track.last)))
            )
            else 1 + (rate >= need.full_hz)
            for need, track in self._needs
        ]
        if (grades, vehicle.airframe) != self._fed:
            self._fed = (grades, vehicle.airframe)
            self._grades = {need: grade for (need, _), grade in zip(self._needs, grades, strict=True)}
            self._runnable = tuple(
                rule
                for rule in self._rules
                if vehicle.airframe in rule.residual.airframes
                and _subsystem(rule) not in self._muted
                and all(self._grades.get(need) for need in rule.residual.needs)
            )
        return self._runnable

    def review(self, now: float, lanes: Sequence[Lane]) -> None:
        vehicle = self._vehicle
        troubles: dict[Subsystem, str] = {}
        if vehicle.motors and not vehicle.shows_motors and vehicle.regime == "hover":
            troubles["propulsion"] = UNKNOWN_MOTORS
        if not (vehicle.phase.is_flying and vehicle.phase.may_touch and vehicle.regime == "hover"):
            self._clear_at = now
        elif now - self._clear_at > _LAPSED_S:
            troubles.setdefault("propulsion", "it is so low that a leg may be on the ground")
        for lane in lanes:
            first = lane.monitors[0]
            if lane.residual.obstacle:
                troubles[_subsystem(first.rule)] = lane.residual.obstacle
            elif vehicle.airframe in first.rule.covers and vehicle.phase.airborne:
                if first.rule.follow_s and first.age_s < _LEARNING_S:
                    troubles.setdefault(_subsystem(first.rule), "it is still learning this flight")
                elif now - lane.read_at > _LAPSED_S and vehicle.phase.is_flying:
                    troubles.setdefault(_subsystem(first.rule), "its data has too many gaps")
        custom = {
            track.name in self._learnt for track in vehicle.tracks.custom if track.is_current(now, 10.0)
        }
        state = (self._fed, vehicle.regime, vehicle.phase.airborne, troubles, custom)
        if state != self._reviewed:
            self._reviewed = state
            watches: dict[Subsystem, Watch] = {
                name: _custom_watch(custom) if name == "custom" else self._watch(name, troubles.get(name, ""))
                for name in SUBSYSTEMS
                if name != "link"
            }
            self.watches = watches | {name: _MUTED for name in watches if name in self._muted}

    def _may_have_pitot(self) -> bool:
        """The pitot comes with the barometer, so where that is heard alone there is none."""
        tracks = self._vehicle.tracks
        return self._vehicle.airframe in WINGED and bool(tracks["pitot"].last or not tracks["baro"].last)

    def _watch(self, subsystem: Subsystem, trouble: str) -> Watch:
        vehicle, grades = self._vehicle, self._grades
        airframe = vehicle.airframe
        if subsystem == "airspeed" and not self._may_have_pitot():
            return Watch("not_watched", 0.0, (), "there is no airspeed sensor", applies=False)
        own = [
            rule
            for rule in self._rules
            if _subsystem(rule) == subsystem and airframe in rule.residual.airframes
        ]
        main = [rule for rule in own if airframe in rule.covers]
        # A VTOL is judged by the rules of the regime that it is in, and by all of them on the ground.
        if vehicle.phase.airborne and (
            present := [rule for rule in main if vehicle.regime in rule.residual.regimes]
        ):
            main = present
        needs = [need for rule in main for need in rule.residual.needs]
        absent = dict.fromkeys(need.stream for need in needs if not grades.get(need))
        slow = dict.fromkeys(
            need.stream for need in needs if grades.get(need) == 1 and need.stream not in absent
        )
        reasons, remedy = [], _LOG_MORE if absent or slow else ""
        if not main:
            reasons.append(
                "the type of vehicle is not known" if airframe == "unknown" else "no rule suits this vehicle"
            )
            remedy = _STATE_IT if airframe == "unknown" else ""
        if absent:
            reasons.append(f"no usable {_listed(absent)}")
        if slow:
            reasons.append(f"{_listed(slow)} too slow")
        is_blind = not any(rule in self._runnable for rule in own if rule.residual.needs)
        if trouble and (not is_blind or trouble == UNKNOWN_MOTORS):
            reasons.append(trouble)
            if trouble == UNKNOWN_MOTORS:
                is_blind, remedy = True, f"send every bank of outputs, or {_STATE_IT}"
                absent["output"] = None
        if is_blind and any(stream in self._muted for stream in absent):
            return _MUTED
        state = "not_watched" if is_blind else "degraded" if reasons else "watched"
        return Watch(state, 0.0, (*absent, *slow), "; ".join(reasons), remedy=remedy)  # type: ignore[arg-type]


def _subsystem(rule: Rule) -> Subsystem:
    return SIGNATURES[rule.fault].subsystem


def _listed(streams: Collection[str]) -> str:
    return ", ".join(_WORDS.get(stream, stream) for stream in streams)


def _custom_watch(is_learnt: set[bool]) -> Watch:
    if not is_learnt:
        return Watch("not_watched", 0.0, (), "there is no custom channel", applies=False)
    if is_learnt == {True}:
        return Watch("watched", 0.0, (), "")
    return Watch(
        "degraded" if True in is_learnt else "not_watched",
        0.0,
        (),
        "a custom channel is watched once `flightwatch train` has learnt it",
        remedy="run `flightwatch train` on a few healthy flights",
    )
