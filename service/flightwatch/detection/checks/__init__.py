"""Checks of residuals that are near zero on any healthy vehicle, whatever it is doing."""

from flightwatch.detection.checks.airspeed import AirspeedAgainstWind, AirspeedStep
from flightwatch.detection.checks.battery import BatterySag
from flightwatch.detection.checks.check import Check
from flightwatch.detection.checks.compass import CompassStep, FieldStrength
from flightwatch.detection.checks.contact import Contact
from flightwatch.detection.checks.gps import GpsJump
from flightwatch.detection.checks.height import BaroStep, HeightVote
from flightwatch.detection.checks.inertial import AccelAgainstVelocity, GyroAgainstAttitude
from flightwatch.detection.checks.motors import MotorBalance
from flightwatch.detection.checks.profile import Profile
from flightwatch.detection.checks.samples import AccelSamples, GyroSamples, MagSamples
from flightwatch.detection.checks.silence import Silence
from flightwatch.detection.checks.stuck import BaroSamples, PitotSamples
from flightwatch.detection.checks.surfaces import AttitudeResponse, Sideslip
from flightwatch.detection.checks.thrust import EnginePower, EngineThrust
from flightwatch.detection.checks.twins import GyroAgainstRate, TwinAccels, TwinGyros
from flightwatch.detection.checks.upset import Upset
from flightwatch.detection.checks.vibration import VibrationRise

CHECKS: tuple[type[Check], ...] = (
    MotorBalance, EngineThrust, EnginePower,
    AttitudeResponse, Sideslip, Upset,
    AccelSamples, GyroSamples, GyroAgainstAttitude, AccelAgainstVelocity,
    TwinAccels, TwinGyros, GyroAgainstRate,
    MagSamples, CompassStep, FieldStrength,
    BaroSamples, BaroStep, HeightVote,
    GpsJump,
    PitotSamples, AirspeedStep, AirspeedAgainstWind,
    BatterySag,
    VibrationRise, Contact,
    Silence, Profile,
)  # fmt: skip
