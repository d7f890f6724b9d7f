"""A multirotor's motors against each other: the autopilot drives a weak one harder."""

from flightwatch.decision.symptom import Symptom
from flightwatch.residuals.check import MULTIROTOR, Check, Need
from flightwatch.residuals.gauge import RESIDUAL_SCALE, Gauge
from flightwatch.vehicle.vehicle import Vehicle

_LEARNING_UPDATES = 10
_OVER_UNREST = 4.5
_LEANING = 0.1
"""How much of one motor's excess a moment can explain, when the opposite motor drops by as much."""


def lone_excess(ranked: list[float]) -> float:
    """How far the last of the motors' sorted shifts stands above the rest."""
    excess = ranked[-1] - ranked[-2]
    # On a quadcopter a weak motor rises alone, while wind or a shifted load lowers the opposite one.
    return excess - min(ranked[-2] - ranked[0], _LEANING) if len(ranked) == 4 else excess


def blame_motor(symptom: Symptom, flight: Vehicle, number: int) -> None:
    symptom.channels = (f"output.{number}",)
    symptom.part = flight.output_roles.get(number, f"the motor on output {number}")


class MotorBalance(Check):
    subsystem = "propulsion"
    spans_outages = True
    airframes = MULTIROTOR
    needs = (Need("output", 0.8, 8),)

    def __init__(self, flight: Vehicle, now: float) -> None:
        super().__init__(flight, now)
        self._output = flight.tracks["output"]
        self._symptom = Symptom("motor")
        self.symptoms = (self._symptom,)
        self._gauge = Gauge(0.013, 3.5)
        self._first: list[tuple[float, ...]] = []
        self._motors: list[int] = []
        self._usual: list[float] = []
        self._shifts: list[float] = []
        self._rows = slice(0)
        self._output_rows: list[int] = []
        self._age = self._unrest = self._lost_limit = 0.0

    def update(self, now: float) -> None:
        outputs, dt = self._output.value, min(self._output.elapsed, 1.0)
        if not self.phase.is_flying or (self._motors and len(outputs) <= self._motors[-1]):
            self._symptom.evidence = 0.0
            return
        if not self._motors:
            self._find_motors(outputs)
            return
        drives = [outputs[index] for index in self._motors]
        mean, gain = sum(drives) / len(drives), dt / (dt + 0.25)
        self._shifts = shifts = [
            shift + gain * (drive - mean - usual - shift)
            for drive, usual, shift in zip(drives, self._usual, self._shifts)  # noqa: B905 - strict is slower
        ]
        ranked = sorted(shifts)
        gap = ranked[-1] - ranked[-2]
        if self._lost_limit and gap > self._lost_limit / 2:
            evidence = gap / self._lost_limit  # nothing is learnt while a motor is weak
        else:
            evidence = self._judge(lone_excess(ranked), gap + ranked[1] - ranked[0], dt, now)
        self._symptom.evidence = evidence * self.phase.is_clear
        if evidence > self._symptom.stirs_at:
            blame_motor(self._symptom, self.flight, self._motors[shifts.index(ranked[-1])] + 1)
        ring = self.flight.ring
        ring.put(self._rows, (RESIDUAL_SCALE * evidence,))
        for row, drive in zip(self._output_rows, drives):  # noqa: B905
            ring.row[row], ring.row_fresh[row] = drive, 1

    def hindrance(self, now: float) -> str:
        is_lost = not self._motors and now - self.started_at > _LEARNING_UPDATES * self._output.period + 3
        return "the outputs that drive the motors are not known" if is_lost else ""

    def _judge(self, excess: float, unrest: float, dt: float, now: float) -> float:
        self._age += dt
        evidence = self._gauge.read(excess / (0.8 + 2 * dt) if excess > 0 else 0.0, now)
        # In rough air each motor has its turn at the top, and one that is there says little.
        if evidence < 0.6 or self._age < 5:
            self._unrest += (unrest - self._unrest) * dt / (self._age if self._age < 15 else 15.0)
        evidence = min(evidence, excess / (_OVER_UNREST * self._unrest + 1e-6)) if evidence else 0.0
        is_lost = evidence >= self._symptom.threshold and self.phase.is_clear
        self._lost_limit = excess / evidence if is_lost else 0.0
        gain = dt / (600.0 if evidence > 0.6 else self._age if self._age < 10 else 10.0)
        self._usual = [usual + gain * shift for usual, shift in zip(self._usual, self._shifts)]  # noqa: B905
        return evidence

    def _find_motors(self, outputs: tuple[float, ...]) -> None:
        self._first.append(outputs)
        if len(self._first) < _LEARNING_UPDATES:
            return
        columns = list(zip(*self._first, strict=False))
        self._first = []
        roles = self.flight.output_roles
        motors = [index for index in range(len(columns)) if roles.get(index + 1, "").startswith("motor")]
        if len(motors) < 4:
            # Without a mapping: the first outputs, as long as they are all busy and at much the same level.
            level = sum(outputs[:4]) / 4
            busy = [len(set(column)) > 2 and abs(column[-1] - level) < 0.3 for column in columns]
            motors = list(
                range(max((count for count in (4, 6, 8, 12) if sum(busy[:count]) == count), default=0))
            )
        if motors:
            levels = [sum(columns[index]) / _LEARNING_UPDATES for index in motors]
            self._motors, self._shifts = motors, [0.0] * len(motors)
            self._usual = [level - sum(levels) / len(levels) for level in levels]
            self.flight.motors = motors
            ring, stream = self.flight.ring, self._output.stream
            self._output_rows = [
                ring.add_channel(stream.channels[index], stream.unit, level)
                for index, level in zip(motors, levels, strict=True)
            ]
            self._rows = self.flight.add_residuals("motors")
            self._symptom.residuals = ("residual.motors",)
