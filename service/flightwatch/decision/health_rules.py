# ruff: noqa: E501 - a table reads best with one row a line
"""The rules that need the vehicle's earlier flights, and those for the ground."""

from collections.abc import Sequence

from flightwatch.decision import measures as m
from flightwatch.decision.rule import Rule
from flightwatch.decision.rules import SLOW, STEADY
from flightwatch.residuals import at_rest, history

BALANCE_RULE = "balance_history"


def _of_yaw(deviation: Sequence[float]) -> float:
    return abs(deviation[0])


def _of_one_motor(deviation: Sequence[float]) -> float:
    return max(m.lone_excess(deviation, {}))


# fmt: off
HISTORY_RULES: tuple[Rule, ...] = (
    # A vehicle whose yaw imbalance strays from flight to flight gets a wider limit.
    Rule(BALANCE_RULE, "motor_history", history.BalanceAgainstHistory, history.LEAST_LOSS, STEADY / 2, measure=_of_yaw),
    # For such a vehicle: 10 % more drive is about 18 % less thrust.
    Rule("shares_history", "motor_history", history.SharesAgainstHistory, 0.1, STEADY, measure=_of_one_motor),
    # Twice the highest that it usually reaches.
    Rule("vibration_history", "vibration_history", history.VibrationAgainstHistory, 0.7, SLOW, measure=m.rise),
)
HEALTH_BIT_RULES = tuple(
    # While it starts up, an autopilot calls each sensor unhealthy for a moment.
    Rule(kind.name, f"{kind.subsystem}_unhealthy", kind, 5.0) for kind in at_rest.HEALTH_BITS
)
GROUND_RULES: tuple[Rule, ...] = (
    # 1 m/s2 is 6 degrees of tilt, and 3 degrees a second tips an estimator over.
    Rule("gravity_at_rest", "accel_at_rest", at_rest.GravityAtRest, 1.0, STEADY),
    Rule("gyro_at_rest", "gyro_at_rest", at_rest.GyroAtRest, 0.05, STEADY),
    # A little more than ArduPilot allows when it arms.
    Rule("accel_pair_at_rest", "imus_at_rest", at_rest.AccelPairAtRest, 1.0, STEADY),
    Rule("gyro_pair_at_rest", "imus_at_rest", at_rest.GyroPairAtRest, 0.09, STEADY),
    # Steel in the ground often adds a fifth, and has been seen to double the strongest field on Earth.
    Rule("field_disturbed", "field_disturbed", at_rest.FieldAtRest, 0.2, STEADY),
    Rule("field_before_flight", "field_at_rest", at_rest.FieldBeforeFlight, 0.35, STEADY),
    Rule("pressure_at_rest", "pressure_at_rest", at_rest.PressureAtRest, 0.02, STEADY),
    *(Rule(kind.name, fault, kind, 5.0) for kind, fault in (
        (at_rest.FrozenAccel, "imu_frozen"), (at_rest.FrozenGyro, "imu_frozen"),
        (at_rest.FrozenCompass, "compass_frozen"), (at_rest.FrozenBarometer, "barometer_frozen"))),
)
# fmt: on
