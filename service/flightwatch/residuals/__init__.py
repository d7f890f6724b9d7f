"""Checks of residuals that are near zero on any healthy vehicle, whatever it is doing."""

from flightwatch.residuals.airspeed import AirspeedAgainstWind, AirspeedStep
from flightwatch.residuals.battery import BatterySag
from flightwatch.residuals.check import Check
from flightwatch.residuals.compass import CompassStep, FieldStrength
from flightwatch.residuals.contact import Contact
from flightwatch.residuals.gps import GpsJump
from flightwatch.residuals.height import BaroStep, HeightVote
from flightwatch.residuals.inertial import AccelAgainstVelocity, GyroAgainstAttitude
from flightwatch.residuals.motors import MotorBalance
from flightwatch.residuals.profile import Profile
from flightwatch.residuals.samples import AccelSamples, GyroSamples, MagSamples
from flightwatch.residuals.silence import Silence
from flightwatch.residuals.stuck import BaroSamples, PitotSamples
from flightwatch.residuals.surfaces import AttitudeResponse, Sideslip
from flightwatch.residuals.thrust import EnginePower, EngineThrust
from flightwatch.residuals.twins import GyroAgainstRate, TwinAccels, TwinGyros
from flightwatch.residuals.upset import Upset
from flightwatch.residuals.vibration import VibrationRise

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
