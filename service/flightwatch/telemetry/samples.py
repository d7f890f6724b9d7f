"""What every source yields."""

from dataclasses import dataclass
from typing import Any, Literal

Sample = tuple[float, str, tuple[Any, ...]]
"""(the vehicle's time in seconds, a stream's or a fact's name, its values).

A plain tuple, because a flight has millions. The values are floats for a stream of `STREAMS` and for a
`custom.NAME` stream. The time may count from anything, and may jump: the engine's clock deals with that.
"""

Airframe = Literal["multirotor", "plane", "vtol", "tailsitter", "helicopter", "other", "unknown"]
Regime = Literal["hover", "transition", "wing"]

# Facts travel as samples, so that they keep their place in time. Repeating one does no harm.
AIRFRAME = "airframe"  # (an Airframe,)
FIRMWARE = "firmware"  # ("ArduCopter V4.6.2",)
MODE = "mode"  # ("LOITER",): upper case, in the autopilot's own words
AUTOPILOT_WARNING = "autopilot_warning"  # (its text,)
OUTPUT_ROLE = "output_role"  # (output number from 1, "motor 3" | "throttle" | "aileron" | "elevator" | ...)
REGIME = "regime"  # (a Regime,), from a VTOL or a tailsitter
MOTOR_PLACE = "motor_place"  # (motor number, forward, right, spin): any unit of length; spin +1 is clockwise
BOARD_ID = "board_id"  # (the flight controller's own id, in hexadecimal,)
FAILSAFE = "failsafe"  # (the autopilot's failsafe or error, with its codes spelt out,)
UNHEALTHY = "unhealthy"  # (each Subsystem whose sensor the autopilot calls unhealthy,): empty when none is
IMU_CHANGE = "imu_change"  # (the autopilot's words,): it has changed to another IMU or estimator
NOTICE = "notice"  # (what a reader could not read, and what to do about it,)
UTC = "utc"  # (Unix seconds at this sample's time, from GPS,)
RECORD_TIME = "record_time"
"""(seconds since the file's first timestamped record,). Alerts are reported on this scale.

A reader sends one before its first sample, and again whenever the offset from the vehicle's time changes.
"""

FACTS = frozenset(
    {
        AIRFRAME,
        FIRMWARE,
        MODE,
        AUTOPILOT_WARNING,
        OUTPUT_ROLE,
        NOTICE,
        UTC,
        RECORD_TIME,
        REGIME,
        MOTOR_PLACE,
        BOARD_ID,
        FAILSAFE,
        UNHEALTHY,
        IMU_CHANGE,
    }
)


@dataclass(frozen=True)
class Batch:
    """Samples of one vehicle, in the order they arrived. Where a source cuts its batches never matters."""

    vehicle: str
    samples: list[Sample]
