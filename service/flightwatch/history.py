"""What a replay remembers of a recording, beyond its alerts."""

import math
from array import array
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from flightwatch.decision.status import Watch
from flightwatch.inference.grid import Grid
from flightwatch.telemetry import samples as facts
from flightwatch.telemetry.clock import Clock
from flightwatch.telemetry.streams import BATTERIES, STREAMS, UNUSED_OUTPUT, Subsystem
from flightwatch.vehicle.vehicle import Vehicle

OUTCOME = "outcome"
"""The engine's own fact: (the kind of what a fault ended in, such as `impact`,)."""
TRACED = (
    *("attitude", "attitude_target", "yaw_target", "output", "throttle", "vibration", "accel", "airspeed"),
    *("position", "gps"),
    *(f"{quantity}{pack}" for pack in BATTERIES for quantity in ("voltage", "current")),
)

_SHORTEST_GAP_S = 2.0
_PHASE_KNOWN_S = 3.5
"""By this long after the data begins, a vehicle that was flying already is known to be airborne."""
_DOWN_M, _ALOFT_M, _ALOFT_SPEED = 1.5, 2.5, 7.0


@dataclass(frozen=True)
class Moment:
    """One second of the timeline."""

    time_s: float
    airborne: bool
    mode: str
    height_m: float | None
    scores: dict[Subsystem, float]
    """The peak of that second, for each subsystem that was watched."""
    window_score: float = 0.0


@dataclass
class Gap:
    """No data at all. A splice, as after a reboot, may have no length."""

    start_s: float
    end_s: float
    in_flight: bool

    @property
    def length_s(self) -> float:
        return self.end_s - self.start_s


@dataclass
class Trace:
    """One stream over the whole recording, at most once a hop."""

    times_s: "array[float]" = field(default_factory=lambda: array("d"))
    values: "array[float]" = field(default_factory=lambda: array("f"))
    """Row after row, each as wide as the stream."""


@dataclass
class History:
    keep_grid: bool = False
    keep_traces: bool = False
    """Whether the engine calls `add_hop`, for a report's plots."""
    timeline: list[Moment] = field(default_factory=list)
    flights: list[tuple[float, float]] = field(default_factory=list)
    """Take-off and landing of each flight."""
    gaps: list[Gap] = field(default_factory=list)
    begins_in_air: bool = False
    ends_in_air: bool = False
    started_utc: str | None = None
    """When the recording began, by GPS."""
    board_id: str = ""
    autopilot_warnings: list[tuple[float, str]] = field(default_factory=list)
    autopilot_events: list[tuple[float, str]] = field(default_factory=list)
    """Its failsafes and changes of IMU."""
    outcomes: list[tuple[float, str]] = field(default_factory=list)
    """When control was lost, or the ground was hit."""
    airborne_s: float = 0.0
    skipped_s: float = 0.0
    """Time in the air that the clock jumped over, and that `airborne_s` therefore lacks."""
    watched_s: Counter[Subsystem] = field(default_factory=Counter)
    """Airborne seconds in which a fault of each subsystem would have been found."""
    coverage: dict[Subsystem, Watch] = field(default_factory=dict)
    """The state that each subsystem was in for most of the airborne time, or of all time if there is none."""
    lapses: dict[Subsystem, Watch] = field(default_factory=dict)
    """The same for the time in which it was not watched, if there was any outside the gaps."""
    traces: dict[str, Trace] = field(default_factory=dict)
    """If `keep_traces`: by stream. `height` counts from the take-off point."""
    motors: list[int] = field(default_factory=list)
    """The places in `output` of the motors, where they are known."""
    output_roles: dict[int, str] = field(default_factory=dict)
    grid: Grid | None = None
    """Set when the engine finishes, if `keep_grid`."""
    suspicions: list[tuple[float, str, float]] = field(default_factory=list)
    """Time, rule and peak score at a threshold of 1, for each second in which a rule stirred."""

    @property
    def flight_s(self) -> float:
        """All the time in the air, recorded or not."""
        return self.airborne_s + self.skipped_s


def _new_trace(stream: str) -> Trace:
    """Single precision is half the memory, and enough for all but a place on the Earth."""
    return Trace(values=array("d" if stream in ("gps", "position") else "f"))


class HistoryRecorder:
    """Fills in a history as the engine runs. It is handed the vehicle's time."""

    def __init__(self, history: History, vehicle: Vehicle, clock: Clock) -> None:
        self.history, self._vehicle, self._clock = history, vehicle, clock
        self._spells: list[tuple[bool, dict[Subsystem, Watch]]] = []
        self._seconds: list[int] = []
        self._traced = [
            (vehicle.tracks[name], (UNUSED_OUTPUT,) * len(STREAMS[name].channels), _new_trace(name))
            for name in TRACED
        ]
        self._altimeters, self._heights = (vehicle.tracks["height"], vehicle.tracks["baro"]), Trace()
        self._last_second: tuple[float, float, int] | None = None
        """The vehicle's time, the reported time and the clock's segment."""
        self._resumed_at = -math.inf
        self._silent_since = -math.inf
        self._jumps: list[Gap] = []
        self._is_flying = False

    def note(self, now: float, name: str, values: tuple[Any, ...]) -> None:
        """Hears every fact."""
        history = self.history
        if name == facts.AUTOPILOT_WARNING:
            history.autopilot_warnings.append((self._clock.reported(now), values[0]))
        elif name in (facts.FAILSAFE, facts.IMU_CHANGE):
            history.autopilot_events.append((self._clock.reported(now), values[0]))
        elif name == OUTCOME:
            history.outcomes.append((self._clock.reported(now), values[0]))
        elif name == facts.BOARD_ID:
            history.board_id = values[0]
        elif name == facts.OUTPUT_ROLE and 1 <= values[0] <= len(STREAMS["output"].channels):
            history.output_roles[values[0]] = values[1]

    def take_off(self, now: float) -> None:
        time_s = self._clock.reported(now)
        self.history.flights.append((time_s, time_s))

    def add_hop(self, now: float) -> None:
        """Ten times a second, if `keep_traces`."""
        time_s, height_m = self._clock.reported(now), self._vehicle.phase.height_m
        for track, padding, trace in self._traced:
            if track.count:
                trace.times_s.append(time_s)
                trace.values.extend(track.value + padding[len(track.value) :])
        if height_m is not None and any(track.count for track in self._altimeters):
            self._heights.times_s.append(time_s)
            self._heights.values.append(height_m)

    def add_second(
        self, now: float, peaks: dict[Subsystem, float], watches: dict[Subsystem, Watch], window_score: float
    ) -> None:
        history, phase, time_s = self.history, self._vehicle.phase, self._clock.reported(now)
        self._follow_clock(now, time_s)
        if history.started_utc is None and abs(time_s) < 1e7:
            history.started_utc = self._clock.utc(now - time_s)
        if self._is_silent(now):
            history.airborne_s += phase.airborne
            return
        history.timeline.append(
            Moment(time_s, phase.airborne, self._vehicle.mode, phase.height_m, peaks, window_score)
        )
        if phase.airborne:
            history.flights[-1] = (history.flights[-1][0], time_s)
        self._follow_phase(now)
        if self._spells and self._spells[-1][0] == phase.airborne and self._spells[-1][1] is watches:
            self._seconds[-1] += 1
        else:
            self._spells.append((phase.airborne, watches))
            self._seconds.append(1)

    def conclude(self, last_watches: dict[Subsystem, Watch]) -> None:
        history = self.history
        has_flown = any(airborne for airborne, _ in self._spells)
        lasted: dict[Subsystem, Counter[Watch]] = defaultdict(Counter)
        for (airborne, watches), seconds in zip(self._spells, self._seconds, strict=True):
            history.airborne_s += seconds * airborne
            for subsystem, watch in watches.items() if airborne == has_flown else ():
                lasted[subsystem][watch] += seconds
                history.watched_s[subsystem] += seconds * (airborne and watch.state == "watched")
        history.coverage = dict(last_watches)
        for subsystem, seen in lasted.items():
            ranked = [watch for watch, _ in seen.most_common()]
            history.coverage[subsystem] = ranked[0]
            if lapses := [watch for watch in ranked if watch.state != "watched"]:
                history.lapses[subsystem] = lapses[0]
        history.skipped_s = sum(gap.length_s for gap in self._jumps if gap.in_flight)
        traces = {track.name: trace for track, _, trace in self._traced} | {"height": self._heights}
        history.traces = {name: trace for name, trace in traces.items() if trace.times_s}
        history.motors = list(self._vehicle.motors)

    def _follow_clock(self, now: float, time_s: float) -> None:
        """Notes a jump of the clock, for which the engine counts no seconds."""
        last, self._last_second = self._last_second, (now, time_s, self._clock.segments)
        if last is None:
            self._resumed_at = now
        elif last[2] != self._clock.segments:
            self._resumed_at = now
            # Either clock may step by itself. Time is missing only as far as both went on.
            elapsed = min(time_s - last[1], now - last[0] if now > last[0] else math.inf)
            start_s = last[1] + 0.5
            self._jumps.append(Gap(start_s, start_s + max(elapsed - 1, 0.0), self._is_flying))
            self.history.gaps.append(self._jumps[-1])

    def _is_silent(self, now: float) -> bool:
        """Notes a shorter gap, whose seconds the engine counts when the data is back."""
        heard_at = max([track.closed_at for track in self._vehicle.tracks.by_name.values()])
        back_at = max(self._clock.now or now, now)
        if not _SHORTEST_GAP_S < back_at - heard_at < math.inf:
            return False
        if heard_at != self._silent_since:
            self._silent_since = heard_at
            start_s, end_s = self._clock.reported(heard_at), self._clock.reported(back_at)
            self.history.gaps.append(Gap(start_s, end_s, self._is_flying))
        return True

    def _follow_phase(self, now: float) -> None:
        """Notes whether the data begins or ends with the vehicle in the air."""
        history, phase = self.history, self._vehicle.phase
        is_aloft = phase.airborne and ((phase.height_m or 0.0) > _ALOFT_M or phase.speed > _ALOFT_SPEED)
        self._is_flying = is_aloft if phase.armed is None else phase.is_flying and phase.armed
        # Some logs stop on touchdown, before the landing is sure.
        is_down = phase.height_m is not None and abs(phase.height_m) < _DOWN_M and not is_aloft
        history.ends_in_air = self._is_flying and not is_down
        if phase.airborne and now - self._resumed_at < _PHASE_KNOWN_S:
            self._resumed_at = -math.inf
            if is_aloft and self._jumps:
                self._jumps[-1].in_flight = True
            elif is_aloft:
                history.begins_in_air = True
