"""The truth, in SI units, forward-right-down and north-east-down. No two axes share a value."""

import math

BOOT_S = 100.0
UNIX_S = 1_700_000_000
RATE_HZ = 50

ACCEL = (0.5, -0.3, -9.7)
GYRO = (0.1, 0.2, -0.3)
MAG = (20e-6, -5e-6, 45e-6)
ATTITUDE = (0.1, -0.2, 2.5)
TARGET = (0.15, -0.25)
VELOCITY = (1.0, 2.0, -0.5)
GPS = (47.5, 8.25, 420.0)
BARO = 95_000.0
VOLTAGE, CURRENT = 15.5, 12.0
RPM, ESC_AMPERES, ESC_CELSIUS = (6000, 6100, 6200, 6300), (3.0, 3.1, 3.2, 3.3), (40, 41, 42, 43)
WARNING = "Battery failsafe"


def ticks(seconds):
    """Each tick's time since boot, and whether it is one of the 10 Hz and of the 1 Hz ticks."""
    for tick in range(round(seconds * RATE_HZ)):
        yield BOOT_S + tick / RATE_HZ, tick % 5 == 0, tick % RATE_HZ == 0


def height(time):
    return 10 + 0.5 * (time - BOOT_S)


def pulses(time):
    return [us + round(time * 10) % 2 for us in (1400, 1500, 1600, 1700)]


def times(factor, values):
    return [value * factor for value in values]


def rounded(factor, values):
    return [round(value * factor) for value in values]


def quaternion(roll, pitch, yaw):
    cr, cp, cy = (math.cos(angle / 2) for angle in (roll, pitch, yaw))
    sr, sp, sy = (math.sin(angle / 2) for angle in (roll, pitch, yaw))
    return (
        cr * cp * cy + sr * sp * sy,
        sr * cp * cy - cr * sp * sy,
        cr * sp * cy + sr * cp * sy,
        cr * cp * sy - sr * sp * cy,
    )
