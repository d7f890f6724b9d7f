# ruff: noqa: E501 - a table reads best with one row a line
"""What the autoencoder reads: a row for each thing that can fail, made of a few of the ring's channels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from flightwatch.telemetry.streams import Subsystem

CENTRE, GAIN, LEAST_UNIT = ":centre", ":gain", ":least_unit"
"""After a custom channel's name, the keys in the manifest's `scaling` of what training learnt about it."""
MOST_MOTORS = 8
_TICKS_A_SCALE = 30
_TINY = 1e-12


@dataclass(frozen=True)
class Series:
    """One of the ring's channels."""

    name: str
    scale: float
    """A change that is just worth noticing, in the channel's unit."""
    centre: float | None = None
    """Its healthy level, where it has one."""
    least_step: float = 0.0
    """A coarse reading's tick."""
    resting_step: float = 0.0
    """A sound one may move less than this from sample to sample, for any length of time."""


ABSENT = Series("", 1.0)


@dataclass(frozen=True)
class Row:
    channel: str
    """What an alert names."""
    subsystem: Subsystem
    signal: Series
    """What is reconstructed. The row exists while this has samples."""
    residual: Series = ABSENT
    """The signal against an independent measurement."""
    companion: Series = ABSENT
    """A second opinion, or what drives the signal."""
    steps: Series = ABSENT
    """The energy between the sensor's own samples, which the mean of a hop hides."""
    samples: Series = ABSENT
    """How many samples each hop had."""


def _residual(name: str, scale: float, place: int = 0, *, at_zero: bool = True) -> Series:
    return Series(f"residual.{name}.{place}", scale, 0.0 if at_zero else None)


def _sensor(
    channel: str,
    subsystem: Subsystem,
    scale: float,
    residual: Series,
    companion: Series,
    centre: float | None = None,
) -> Row:
    steps, samples = (
        Series(f"steps.{channel}", (scale / 30) ** 2),
        Series(f"samples.{channel.partition('.')[0]}", 1.0, 0.0),
    )
    return Row(channel, subsystem, Series(channel, scale, centre), residual, companion, steps, samples)


_THROTTLE = Series("context.throttle", 0.1, 0.4)
_SPEED = Series("context.speed", 2.0, 0.0)
CONTEXT = (
    Series("context.turning", 0.1, 0.0),
    Series("context.nearness", 0.3, 0.0),
    Series("context.wing", 0.5, 0.0),
    _SPEED,
    _THROTTLE,
)
"""Every built-in row is told of these."""

# fmt: off
_ACCELS = [_sensor(f"accel.{axis}", "imu", 0.3, _residual("accel", 0.2, place), _THROTTLE, -9.8 * (axis == "z")) for place, axis in enumerate("xyz")]
_GYROS = [_sensor(f"gyro.{axis}", "imu", 0.03, _residual("gyro", 0.01, place), _residual("gyro_correction", 0.01, place), 0.0) for place, axis in enumerate("xyz")]
_OVER_CLIMB, _OVER_GPS = (_residual("heights", 0.5, place, at_zero=False) for place in range(2))
_VIBRATION = _residual("vibration", 0.2)
_VOLTAGE, _CURRENT = Series("voltage", 0.2), Series("current", 1.0, 0.0, resting_step=0.05)
_PITOT_ERROR = _residual("airspeed", 0.05)
ROWS: tuple[Row, ...] = (
    *_ACCELS,
    *_GYROS,
    *(_sensor(f"mag.{axis}", "compass", 1e-6, Series(f"error.mag.{axis}", 1e-6), Series("residual.field_strength.0", 1e-6, 48e-6)) for axis in "xyz"),
    _sensor("baro", "barometer", 6.0, _OVER_CLIMB, _OVER_GPS),
    Row("gps.altitude", "gps", Series("gps.altitude", 0.5), _OVER_GPS, _OVER_CLIMB),
    *(Row(f"gps.{angle}", "gps", Series(f"gps_velocity.{way}", 0.5), _residual("gps_track", 1.0, place, at_zero=False), _residual("gps_velocity", 0.5, place, at_zero=False))
      for place, (angle, way) in enumerate((("latitude", "north"), ("longitude", "east")))),
    _sensor("pitot", "airspeed", 10.0, _PITOT_ERROR, _SPEED, 0.0),
    Row("airspeed", "airspeed", Series("context.airspeed", 0.5), Series("error.airspeed", 1.0, 0.0), _PITOT_ERROR),
    Row("voltage", "power", _VOLTAGE, _CURRENT, _THROTTLE),
    Row("current", "power", _CURRENT, _VOLTAGE, _THROTTLE),
    Row("vibration.z", "airframe", _VIBRATION, ABSENT, _THROTTLE, _ACCELS[2].steps, _ACCELS[2].samples),
    Row("accel.x", "propulsion", _residual("thrust", 0.3), _VIBRATION, _THROTTLE, _ACCELS[0].steps, _ACCELS[0].samples),
    Row("current", "propulsion", _residual("engine_current", 0.15, at_zero=False), _residual("thrust", 0.3), _THROTTLE),
    Row("gyro.z", "propulsion", _residual("spin", 0.5), _GYROS[2].signal, _THROTTLE),
    Row("attitude.roll", "control", Series("error.roll", 0.05, 0.0), _residual("roll_tracking", 0.05), _GYROS[0].signal),
    Row("attitude.pitch", "control", Series("error.pitch", 0.03, 0.0), _residual("pitch_tracking", 0.03), _GYROS[1].signal),
    Row("accel.y", "control", _residual("side_force", 0.3), _GYROS[2].signal, _GYROS[0].signal),
    *(Row(f"motor.{motor}", "propulsion", _residual("motor_shares", 0.02, motor), _residual("esc_speed", 0.03, motor), _THROTTLE) for motor in range(MOST_MOTORS)),
)
# fmt: on
READ_RESIDUALS = frozenset(
    series.name.split(".")[1]
    for row in ROWS
    for series in (row.signal, row.residual, row.companion)
    if series.name.startswith("residual.")
)
FIRST_MOTOR = len(ROWS) - MOST_MOTORS
IDENTITIES = [1 + min(place, FIRST_MOTOR) for place in range(len(ROWS))]
"""Each row's place in the network's table of rows. Motors are all alike, and 0 is a row of no known kind."""
FIRST_CUSTOM_IDENTITY = max(IDENTITIES) + 1


def custom_rows(channels: Sequence[str], scaling: Mapping[str, float]) -> list[Row]:
    """A channel with a band is its own residual: its distance from the middle of the band."""
    rows = []
    for name in channels:
        tick, gain = scaling.get(name + LEAST_UNIT, 0.0), scaling.get(name + GAIN)
        if gain:
            signal = Series(name, 1 / gain, scaling.get(name + CENTRE, 0.0), tick)
        else:
            signal = Series(name, _TICKS_A_SCALE * tick + _TINY, None, tick)
        rows.append(Row(name, "custom", signal, signal if gain else ABSENT))
    return rows
