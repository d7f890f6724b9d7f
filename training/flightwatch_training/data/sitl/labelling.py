"""A flight's row of labels.csv. What was planned is only a label once the simulator's truth bears it out."""

import math
from collections.abc import Sequence
from statistics import fmean

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightwatch.evaluation.labels import HEALTHY, UNKNOWN
from flightwatch_training.data.sitl.faults import Fault
from flightwatch_training.data.sitl.flying import FlownFlight
from flightwatch_training.data.sitl.frames import IDS, Snapshot, decode
from flightwatch_training.data.sitl.plans import Plan

COLUMNS = (
    *("file", "group", "fault", "subsystem", "onset_s", "by_s", "airborne_s", "part", "magnitude", "ramp_s"),
    *("impact_s", "autopilot_delay_s", "autopilot_said", "effect", "flown", "airframe"),
)
SOFT_LANDING_M_S = 1.5
HARD_LANDING_M_S = 2.5
MAX_TILT_DEG = 75.0
MAX_ATTITUDE_ERROR_DEG = 10.0
TOOK_HOLD_SHARE = 0.5

_LANDING_FOUND_WITHIN_S = 2.0
_BASELINE_S = 10.0
_VARIANCES = ("velocity", "pos_horiz", "pos_vert", "compass")
_HIGH_VARIANCE = 0.8

Row = dict[str, str]


def label(plan: Plan, flown: FlownFlight) -> Row:
    end_s = flown.contacts[0][0] if flown.contacts else flown.snapshots[-1].time_s
    row = {
        "file": plan.file,
        "group": plan.group,
        "airborne_s": f"{end_s - flown.take_off_s:.1f}",
        "flown": _describe(plan),
        "airframe": plan.vehicle.airframe,
    }
    since_s = flown.take_off_s if flown.onset_s is None else flown.onset_s
    if complaint := _first_complaint(flown, since_s):
        row["autopilot_said"] = complaint[1]
    airborne = [now for now in flown.snapshots if flown.take_off_s <= now.time_s < end_s]
    if plan.fault and not plan.fault.inject:
        verdict = _built_in(plan.fault, airborne)
    elif plan.fault and flown.onset_s is not None:
        verdict = _injected(plan.fault, flown, flown.onset_s, airborne)
        if complaint and verdict["fault"] != UNKNOWN:
            verdict["autopilot_delay_s"] = f"{complaint[0] - flown.onset_s:.2f}"
    else:
        verdict = _doubt(airborne) or _landing(flown)
    return row | verdict


def _unknown(why: str) -> Row:
    return {"fault": UNKNOWN, "effect": why}


def _doubt(snapshots: Sequence[Snapshot]) -> Row | None:
    """Whether a part of the flight that had no fault was sound."""
    for now in snapshots:
        truth, estimate = now["SIM_STATE"], now["ATTITUDE"]
        if math.cos(truth.roll) * math.cos(truth.pitch) < math.cos(math.radians(MAX_TILT_DEG)):
            return _unknown(f"tilted past {MAX_TILT_DEG:g} degrees with no fault")
        error = math.hypot(math.remainder(truth.roll - estimate.roll, math.tau), truth.pitch - estimate.pitch)
        if math.degrees(error) > MAX_ATTITUDE_ERROR_DEG:
            return _unknown(f"the attitude estimate was {math.degrees(error):.0f} degrees out with no fault")
    return None


def _landing(flown: FlownFlight) -> Row:
    if not flown.contacts:
        return _unknown("did not land")
    time_s, sink = max(flown.contacts, key=lambda contact: contact[1])
    effect = f"touched down at {sink:.2f} m/s"
    if flown.contacts[0][0] < flown.landing_s:
        return _unknown(f"{effect} before it was told to land")
    if sink >= HARD_LANDING_M_S:
        onset_s = time_s - flown.start_s
        return {
            "fault": "hard_landing",
            "subsystem": "airframe",
            "onset_s": f"{onset_s:.2f}",
            "impact_s": f"{onset_s:.2f}",
            "by_s": f"{onset_s + _LANDING_FOUND_WITHIN_S:.2f}",
            "magnitude": f"{sink:.1f} m/s",
            "effect": effect,
        }
    if sink > SOFT_LANDING_M_S:
        return _unknown(f"{effect}, neither softly nor hard")
    return (
        {"fault": HEALTHY, "effect": f"{effect} and disarmed"}
        if flown.has_disarmed
        else _unknown("did not disarm")
    )


def _built_in(fault: Fault, airborne: Sequence[Snapshot]) -> Row:
    return _measured(fault, fault.measure(airborne), fault.expected)


def _injected(fault: Fault, flown: FlownFlight, onset_s: float, airborne: Sequence[Snapshot]) -> Row:
    before = [now for now in airborne if now.time_s < onset_s]
    after = airborne[len(before) :]
    if len(after) < 3:
        return _unknown(f"{fault.name} came as the vehicle reached the ground")
    if doubt := _doubt(before):
        return doubt
    change = fault.measure(after) - fault.measure(
        [now for now in before if now.time_s > onset_s - _BASELINE_S]
    )
    row = _measured(
        fault, change, fault.expected * fmean(fault.strength(now.time_s - onset_s) for now in after)
    )
    if row["fault"] != UNKNOWN:
        row["onset_s"] = f"{onset_s - flown.start_s:.2f}"
        row["ramp_s"] = f"{fault.ramp_s:g}" if fault.ramp_s else ""
        if flown.contacts:
            row["impact_s"] = f"{flown.contacts[0][0] - flown.start_s:.2f}"
    return row


def _measured(fault: Fault, change: float, expected: float) -> Row:
    effect = f"{change:.3g} {fault.measured}, where {expected:.3g} was expected"
    if change / expected < TOOK_HOLD_SHARE:
        return _unknown(f"{fault.name} of {fault.part} did not take hold: {effect}")
    return {
        "fault": fault.name,
        "subsystem": fault.subsystem,
        "part": fault.part,
        "magnitude": fault.magnitude,
        "effect": effect,
    }


def _first_complaint(flown: FlownFlight, since_s: float) -> tuple[float, str] | None:
    """A warning, a sensor that turns unhealthy, or a high variance in the EKF."""
    unhealthy = 0
    for time_s, number, frame in flown.frames:
        if number == IDS["SYS_STATUS"]:
            status = decode(frame)
            was, unhealthy = (
                unhealthy,
                status.onboard_control_sensors_enabled & ~status.onboard_control_sensors_health,
            )
            if time_s >= since_s and unhealthy & ~was & ~mavlink.MAV_SYS_STATUS_PREARM_CHECK:
                return time_s, f"SYS_STATUS unhealthy {unhealthy & ~was:#x}"
        elif time_s >= since_s and number == IDS["STATUSTEXT"]:
            text = decode(frame)
            if text.severity <= mavlink.MAV_SEVERITY_WARNING and not text.text.startswith("PreArm"):
                return time_s, text.text
        elif time_s >= since_s and number == IDS["EKF_STATUS_REPORT"]:
            report = decode(frame)
            variance, name = max((getattr(report, f"{name}_variance"), name) for name in _VARIANCES)
            if variance >= _HIGH_VARIANCE:
                return time_s, f"EKF {name}_variance {variance:.2f}"
    return None


def _describe(plan: Plan) -> str:
    loading = plan.loading
    parts = [
        " then ".join(spell.mode for spell in plan.mission.spells),
        f"wind {plan.weather.wind_m_s:.1f} m/s",
    ]
    if plan.vehicle.rotors:
        parts.append(f"payload {loading.payload:.0%}")
        parts.append(f"centre of gravity {loading.centre[0]:+.1%} forward and {loading.centre[1]:+.1%} right")
    if plan.release:
        parts.append(f"a load released {plan.release.after_s:.0f} s after take-off")
    return "; ".join(parts)
