"""This flight against the flights that trained the bundle, to find a fault that is there from take-off."""

from flightwatch.decision.symptom import Symptom
from flightwatch.residuals.check import Check
from flightwatch.residuals.motors import blame_motor, lone_excess
from flightwatch.telemetry.streams import STREAMS
from flightwatch.vehicle.vehicle import Vehicle

_VIBRATION = STREAMS["vibration"].channels
_TIMES_THE_VIBRATION = 3.0
_LEAST_MORE_VIBRATION = 8.0
_MOTOR_EXCESS = 0.06
_SETTLED_AFTER_S = 4
_UNUSUAL_FLIGHTS = 2
"""After this many in a row, the vehicle is taken to have been changed on purpose."""
_IDENTITY = {"is_plane": 0.0, "is_multirotor": 0.0, "motors": 0.0, "voltage": 0.22, "hover_throttle": 0.45}
"""Traits that no fault changes by more than this share. If one has, it is another vehicle."""


class Profile(Check):
    subsystem = "link"  # it adds to no subsystem's coverage
    needs = ()
    spans_outages = True

    def __init__(self, flight: Vehicle, now: float) -> None:
        super().__init__(flight, now)
        self._vibration, self._motor = Symptom("unusual_vibration", _VIBRATION), Symptom("unusual_motor")
        self._misfit = Symptom("misfit")
        self.symptoms = (self._vibration, self._motor, self._misfit)
        self._then = now
        self._seconds = 0
        self._means: dict[str, float] = {}
        self._is_unusual = False
        self._unusual_before, flight.unusual_flights = flight.unusual_flights, 0

    def update(self, now: float) -> None:
        if now - self._then < 0.95:
            return
        self._then = now
        self.rest()
        if not (self.phase.is_flying and (self.flight.profile or self.flight.keeps_traits)):
            return
        self.flight.traits = traits = self._measure(now)
        self._seconds += 1
        for name, value in traits.items():
            mean = self._means.get(name, value)
            self._means[name] = mean + (value - mean) / min(self._seconds, 4)
        if self.flight.profile and self._seconds >= _SETTLED_AFTER_S:
            self._judge()

    def _measure(self, now: float) -> dict[str, float]:
        flight, tracks = self.flight, self.flight.tracks
        traits: dict[str, float] = {}
        if flight.airframe != "unknown":
            traits |= {f"is_{kind}": float(flight.airframe == kind) for kind in ("plane", "multirotor")}
        if tracks["vibration"].is_current(now, 2.0):
            traits |= zip(_VIBRATION, tracks["vibration"].value, strict=True)
        if tracks["voltage"].is_current(now, 3.0):
            traits["voltage"] = tracks["voltage"].value[0]
        if flight.airframe != "multirotor":
            return traits
        if count := sum(role.startswith("motor") for role in flight.output_roles.values()) or len(
            flight.motors
        ):
            traits["motors"] = count
        if tracks["throttle"].has_moved and self.phase.is_clear:
            traits["hover_throttle"] = self.phase.usual_throttle
        outputs = tracks["output"].value
        if flight.motors and self.phase.is_clear and len(outputs) > flight.motors[-1]:
            mean = sum(outputs[index] for index in flight.motors) / len(flight.motors)
            traits |= {f"output.{index + 1}": outputs[index] - mean for index in flight.motors}
        return traits

    def _judge(self) -> None:
        flight, profile = self.flight, self.flight.profile
        means = {name: mean for name, mean in self._means.items() if name in profile}
        is_another = self._seconds < 10 and any(
            abs(means[name] - profile[name]) > share * profile[name] + 0.01
            for name, share in _IDENTITY.items()
            if name in means
        )
        shakes = {}
        for name in _VIBRATION:
            if name in means:
                high = profile.get(f"{name}.high", profile[name])
                shakes[name] = means[name] / max(_TIMES_THE_VIBRATION * high, high + _LEAST_MORE_VIBRATION)
        self._vibration.evidence = max(shakes.values(), default=0.0)
        self._vibration.channels = tuple(sorted(shakes, key=lambda name: -shakes[name]))
        shifts = {name: mean - profile[name] for name, mean in means.items() if name.startswith("output.")}
        if len(shifts) >= 4 and self.phase.is_clear and self._seconds >= 2 * _SETTLED_AFTER_S:
            self._motor.evidence = max(0.0, lone_excess(sorted(shifts.values())) / _MOTOR_EXCESS)
            blame_motor(self._motor, flight, int(max(shifts, key=shifts.__getitem__).partition(".")[2]))

        self._is_unusual |= max(self._vibration.score, self._motor.score) >= 1
        flight.unusual_flights = (self._unusual_before + 1) * self._is_unusual
        if is_another or flight.unusual_flights > _UNUSUAL_FLIGHTS:
            self.rest()
            self._misfit.evidence = self._misfit.threshold
            flight.profile = {}
