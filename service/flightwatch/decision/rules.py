# ruff: noqa: E501 - a table reads best with one row a line
"""Every rule, in one table. A tolerance is in its residual's unit, and its comment says what it stands for."""

from functools import partial

from flightwatch.decision import measures as m
from flightwatch.decision.rule import Rule
from flightwatch.residuals import attitude, contact, field, gps, innovation, motors, silence, spikes, stuck
from flightwatch.residuals.accel import AccelAgainstVelocity
from flightwatch.residuals.airspeed import WindTriangle
from flightwatch.residuals.battery import PACKS
from flightwatch.residuals.gyro import GyroAgainstAttitude, GyroAgainstField, GyroAgainstRate
from flightwatch.residuals.heights import Heights
from flightwatch.residuals.imu_pair import AccelPair, GyroPair
from flightwatch.residuals.jumps import BaroJump, PitotJump
from flightwatch.residuals.lift import SinkAtFullThrottle
from flightwatch.residuals.residual import ANY_AIRFRAME as ALL
from flightwatch.residuals.sideslip import SideForce
from flightwatch.residuals.spin import Spin
from flightwatch.residuals.thrust import EngineCurrent, Thrust
from flightwatch.residuals.vibration import Vibration

# Harm sets the pace, in seconds.
URGENT, PROMPT, STEADY, SLOW = 0.3, 0.7, 2.0, 5.0
PASSING = 8.0  # airflow over a barometer is over in less
# How long a reference remembers, in seconds: enough to show a step, a drift, or anything within one flight.
STEP, DRIFT, FLIGHT = 1.0, 30.0, 120.0
NEVER = 1e4
_UT = 1e-6
_relative = partial(Rule, is_anchored=False)
# Airflow makes moments: the slopes are for the speed and the lean, forward and to the right.
# The last is for nearness to the ground, with its cushion of air and perhaps a leg or a tether.
_of_shares = partial(
    Rule,
    by_motor=m.lone_excess,
    unrest=m.motor_unrest,
    priors=((0, 0.015), (0, 0.015), (0, 0.4), (0, 0.4), (0, 0.5)),
)
_THRUST_SLOPES = ((5, 4), (0, 5), (0.5, 2), (0, 2), (-3, 8), (0, 8))

# fmt: off
RULES: tuple[Rule, ...] = (
    # name, fault, residual, tolerance, pace, spread, memory. A residual's first rule is its fastest.
    # 5 % more drive is about 10 % less thrust. Healthy quadcopters stay under 7 % without any history.
    _of_shares("motor_shares", "motor", motors.MotorShares, 0.06, URGENT, 0.15, FLIGHT, lasting_s=URGENT, covers=ALL),
    _of_shares("motor_wear", "motor", motors.MotorShares, 0.024, STEADY, 0.09, FLIGHT, lasting_s=STEADY),
    # Twice the worst of healthy vehicles. Only the ground's part is learnt, so it holds from the first seconds.
    _of_shares("motor_balance", "motor", motors.MotorShares, 0.13, STEADY, 0.01, NEVER, lasting_s=STEADY, priors=((0, 0),) * 4 + ((0, 0.5),)),
    # A lead that no manoeuvre holds for long.
    Rule("motor_at_limit", "motor", motors.MotorAtLimit, 0.17, PROMPT, by_motor=m.each_rise),
    # ESCs of one kind agree within a few per cent on speed, and far less well on current.
    Rule("esc_speed", "motor_esc", motors.EscSpeed, 0.07, URGENT, 0.15, FLIGHT, lasting_s=PROMPT, by_motor=m.each_fall),
    Rule("esc_current", "motor_esc", motors.EscCurrent, 0.18, PROMPT, 0.6, FLIGHT, lasting_s=PROMPT, by_motor=m.each_fall),
    # More than any yaw controller overshoots by.
    Rule("spin", "spin", Spin, 3.0, URGENT),
    # A sink that breaks a landing gear.
    Rule("lift", "lift", SinkAtFullThrottle, 1.5, PROMPT, covers=frozenset({"helicopter"})),
    # About half of what a plane needs to cruise. The slopes are for throttle, load and airspeed, and their squares.
    Rule("thrust", "engine", Thrust, 0.6, URGENT, 4.0, DRIFT, m.fall, priors=_THRUST_SLOPES, covers=ALL),
    # A sixth of the current, which goes with about the square of the throttle.
    _relative("engine_current", "engine_power", EngineCurrent, 0.18, PROMPT, 2.0, FLIGHT, m.fall, priors=((2, 0.7),)),
    # Three quarters more vibration, or under half of it. It goes with about the throttle.
    _relative("vibration", "vibration", Vibration, 0.55, PROMPT, 1.5, FLIGHT, m.rise, SLOW, priors=((1, 0.7),), covers=ALL),
    _relative("engine_quiet", "engine", Vibration, 0.9, URGENT, 1.5, FLIGHT, m.fall, priors=((1, 0.7),)),

    # 25 degrees that nobody asked for.
    Rule("upset", "loss_of_control", attitude.Upset, 0.45, URGENT / 2, covers=ALL),
    # 10 degrees from anything asked for lately. A trim error is learnt.
    Rule("roll_tracking", "aileron", attitude.RollTracking, 0.17, PROMPT, 0.2, FLIGHT, covers=ALL),
    Rule("pitch_tracking", "elevator", attitude.PitchTracking, 0.12, PROMPT, 0.2, FLIGHT, lasting_s=PROMPT),
    # 2 degrees a second too slow, on average. Autopilots ask for the error to be gone in about a second.
    Rule("roll_response", "aileron", attitude.RollResponse, 0.03, 2 * SLOW, 0.2, FLIGHT, m.fall, priors=((1.2, 0.6),)),
    Rule("swash_roll", "swash", attitude.SwashRollTracking, 0.12, PROMPT, 0.1, FLIGHT),
    Rule("swash_pitch", "swash", attitude.SwashPitchTracking, 0.12, PROMPT, 0.1, FLIGHT),
    # The force of about 10 degrees of sideslip.
    Rule("side_force", "rudder", SideForce, 1.0, PROMPT, 2.0, DRIFT, lasting_s=PROMPT, priors=((0, 3), (0, 2), (0, 6))),

    # 4 degrees a second tips an estimator over. A gyro's bias wanders by a third of a degree in a flight.
    Rule("gyro", "gyro", GyroAgainstAttitude, 0.07, PROMPT, 0.05, FLIGHT, m.rates_less_yaw, URGENT, covers=ALL),
    Rule("gyro_drift", "gyro", GyroAgainstAttitude, 0.015, SLOW, 0.03, FLIGHT, m.rates_less_yaw),
    Rule("gyro_correction", "gyro", GyroAgainstRate, 0.005, STEADY, 0.04, FLIGHT, lasting_s=PROMPT),
    Rule("gyro_field", "gyro", GyroAgainstField, 0.09, STEADY, 0.15, FLIGHT),
    Rule("gyro_pair", "imus", GyroPair, 0.06, PROMPT, 0.05, FLIGHT),
    Rule("gyro_pair_drift", "imus", GyroPair, 0.015, SLOW, 0.03, FLIGHT),
    # 1 m/s2 is 6 degrees of tilt.
    Rule("accel", "accel", AccelAgainstVelocity, 0.7, PROMPT, 1.0, FLIGHT, lasting_s=URGENT, covers=ALL),
    Rule("accel_drift", "accel", AccelAgainstVelocity, 0.2, SLOW, 1.0, FLIGHT),
    Rule("accel_pair", "imus", AccelPair, 0.8, PROMPT, 1.5, FLIGHT, lasting_s=PROMPT),

    # 5 uT turns the heading by about 12 degrees. The slopes are the offsets that a poor calibration leaves.
    _relative("field_step", "compass", field.FieldInWorld, 5 * _UT, URGENT, 10 * _UT, STEP, lasting_s=STEADY, covers=ALL),
    _relative("field_strength", "compass_strength", field.FieldStrength, 2 * _UT, PROMPT, 30 * _UT, FLIGHT,
              lasting_s=SLOW, priors=((0, 8 * _UT),) * 4),
    Rule("field_beyond_earth", "compass_strength", field.FieldBeyondEarth, 20 * _UT, STEADY),

    # Airflow moves a barometer by a few metres for a few seconds, and a GPS's height wanders by ten.
    _relative("baro_step", "barometer", Heights, 2.0, URGENT, 3.0, STEP, m.barometer_odd, PASSING, covers=ALL),
    Rule("baro_jump", "barometer", BaroJump, 3.5, PROMPT, 0.0, DRIFT, lasting_s=PROMPT),
    _relative("baro_drift", "baro_drift", Heights, 3.6, STEADY, 4.0, DRIFT, m.barometer_odd, SLOW),
    _relative("gps_height", "gps_height", Heights, 12.0, STEADY, 12.0, 6 * STEP, m.gps_odd, blames=("gps.altitude",)),
    # A good fix is true to 3 m, and wanders by about 10.
    _relative("gps_jump", "gps_jump", gps.GpsTrack, 2.5, URGENT, 3.0, STEP, covers=ALL),
    _relative("gps_walk", "gps_jump", gps.GpsTrack, 9.0, STEADY, 6.0, DRIFT),
    _relative("gps_velocity", "gps_motion", gps.GpsVelocity, 8.0, PROMPT, 6.0, STEP),
    # Four in ten gone.
    _relative("satellites", "satellites", gps.Satellites, 0.4, PROMPT, 0.3, DRIFT, m.fall),
    # The margin between cruise and stall, or half of it at a stroke. The slopes are the wind, as a share of the cruising speed.
    Rule("airspeed", "airspeed", WindTriangle, 0.17, PROMPT, 0.2, FLIGHT, lasting_s=SLOW, priors=((0, 0.25),) * 2, covers=ALL),
    Rule("pitot_jump", "airspeed", PitotJump, 0.085, URGENT, 0.0, DRIFT, lasting_s=PROMPT),
    # The voltage falls by 2 % in the first seconds of the knee. Full load takes 10 % off, and some more slowly.
    *(_relative(pack.name, "battery", pack, 0.02, STEADY, 0.1, DRIFT / 2, m.fall, STEADY, priors=((-0.1, 0.08), (-0.05, 0.08)),
                covers=frozenset() if pack.pack else ALL) for pack in PACKS),

    # Twice the sink of a normal landing, and a blow of 4 g.
    Rule("descent", "descent", contact.Descent, 1.6, measure=m.rise),
    Rule("touchdown", "hard_landing", contact.Touchdown, 1.4, measure=m.rise),
    Rule("impact", "impact", contact.Impact, 40.0, measure=m.rise),

    # Twice what the estimator itself would reject.
    Rule("position_innovation", "gps_rejected", innovation.PositionInnovation, 2.0, STEADY),

    *(Rule(kind.name, fault, kind, stuck.CERTAIN, measure=m.largest) for kind, fault in (
        (stuck.StuckAccel, "imu_stuck"), (stuck.StuckGyro, "imu_stuck"), (stuck.StuckCompass, "compass_stuck"),
        (stuck.StuckBarometer, "baro_stuck"), (stuck.StuckPitot, "airspeed_stuck"))),
    # One spike is worth a note, and four in a few seconds an alarm.
    *(Rule(f"{kind.name}{suffix}", f"{sensor}_{fault}", kind, count, measure=m.largest)
      for kind, sensor in ((spikes.AccelSpikes, "imu"), (spikes.GyroSpikes, "imu"), (spikes.CompassSpikes, "compass"))
      for suffix, fault, count in (("_once", "spike", 0.9), ("", "spikes", 2.9))),
    *(Rule(kind.name, f"{subsystem}_silent", kind, 1.0, measure=m.largest) for kind, subsystem in (
        (silence.SilentImu, "imu"), (silence.SilentCompass, "compass"), (silence.SilentBarometer, "barometer"),
        (silence.SilentGps, "gps"), (silence.SilentPitot, "airspeed"), (silence.SilentBattery, "power"))),
)
# fmt: on
