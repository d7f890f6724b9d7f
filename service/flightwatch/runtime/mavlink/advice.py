"""Why a stream is absent or slow on a MAVLink link, and what to do about it."""

from collections.abc import Mapping

from flightwatch.runtime.mavlink.negotiator import ENOUGH, RateNegotiator
from flightwatch.runtime.mavlink.rates import SECOND_BANK, WantedMessage
from flightwatch.sources.px4.outputs import SECOND_BANK_FIX

_NO_AIRSPEED = "fit an airspeed sensor, or mute `airspeed` in the config file"
_NO_FIX = "wait for a 3D fix under open sky, or mute `gps` in the config file"
_NO_ESTIMATE = "wait until the autopilot has a position"
_DATA_FIXES = {
    "mag": "fit or enable a compass, or mute `compass` in the config file",
    "airspeed": _NO_AIRSPEED,
    "pitot": _NO_AIRSPEED,
    "gps": _NO_FIX,
    "gps_velocity": _NO_FIX,
    "velocity": _NO_ESTIMATE,
    "position": _NO_ESTIMATE,
    "height": _NO_ESTIMATE,
    "voltage": "set up the battery monitor, or mute `power` in the config file",
    "current": "set up the current sensor",
    "accel2": "enable a second IMU",
    "gyro2": "enable a second IMU",
    **dict.fromkeys(("esc_speed", "esc_current", "esc_temperature"), "set up ESC telemetry"),
}
_AMPLE_LINE = 24_000
"""Half of it carries all that we ask for."""
_ENOUGH_OUTPUT_HZ = 3.5
_TARGETS = ("ATTITUDE_TARGET", "NAV_CONTROLLER_OUTPUT")


def advise(
    streams: Mapping[str, float], negotiator: RateNegotiator | None, passive: bool, line_rate: float | None
) -> str:
    if negotiator is None:
        return "check that the autopilot sends a heartbeat on this link"
    fixes: dict[str, list[str]] = {}
    for stream, rate_hz in streams.items():
        if (wanted := _carrier(stream, negotiator, rate_hz)) is None:
            continue
        measured_hz = negotiator.measured_hz.get(wanted.message, 0.0)
        if measured_hz:
            is_unfilled = not rate_hz or measured_hz >= ENOUGH * min(wanted.full_hz, negotiator.limit_hz)
        else:
            is_unfilled = _waits_for_data(wanted, negotiator)
        if stream == "output" and (is_unfilled or rate_hz >= _ENOUGH_OUTPUT_HZ):  # but not the motors'
            if negotiator.is_px4 and negotiator.measured_hz.get(SECOND_BANK, 0) < _ENOUGH_OUTPUT_HZ:
                fixes[SECOND_BANK_FIX] = []
        elif is_unfilled:
            fixes[_data_fix(stream, wanted)] = []
        else:
            rate = f"{wanted.message} comes at {measured_hz:.0f} of {wanted.full_hz:g} Hz"
            fixes.setdefault(_rate_fix(wanted, negotiator, passive, line_rate), []).append(rate)
    return "; ".join(
        f"{', '.join(dict.fromkeys(rates))}: {fix}" if rates else fix for fix, rates in fixes.items()
    )


def comes_in_flight(stream: str, negotiator: RateNegotiator | None) -> bool:
    """A controller's target, which the autopilot will send once it has one."""
    if negotiator is None or (wanted := _carrier(stream, negotiator)) is None:
        return False
    is_silent = wanted.message not in negotiator.measured_hz
    return wanted.message in _TARGETS and is_silent and _waits_for_data(wanted, negotiator)


def _carrier(stream: str, negotiator: RateNegotiator, rate_hz: float = 0.0) -> WantedMessage | None:
    """Of several, the first. But a stream that does come is held back by one that is slow."""
    carriers = [wanted for wanted in negotiator.messages.values() if stream in wanted.streams]
    slow = [
        w for w in carriers if rate_hz and 0 < negotiator.measured_hz.get(w.message, 0) < ENOUGH * w.full_hz
    ]
    return next(iter(slow or carriers), None)


def _waits_for_data(wanted: WantedMessage, negotiator: RateNegotiator) -> bool:
    is_set = wanted.message in negotiator.granted_hz or wanted.grouped_with in negotiator.measured_hz
    return (is_set and not negotiator.is_throttled) or negotiator.lacks_data(wanted.message)


def _data_fix(stream: str, wanted: WantedMessage) -> str:
    if wanted.message in _TARGETS:
        return f"fly in a stabilized mode: only then does {wanted.message} come"
    return _DATA_FIXES.get(stream, f"{wanted.message} carries no usable {stream}: check the sensor")


def _rate_fix(
    wanted: WantedMessage, negotiator: RateNegotiator, passive: bool, line_rate: float | None
) -> str:
    message, is_px4 = wanted.message, negotiator.is_px4
    measured_hz, granted_hz = (
        negotiator.measured_hz.get(message, 0.0),
        negotiator.granted_hz.get(message, 0.0),
    )
    baud = "SER_TELn_BAUD to 921600 and MAV_n_RATE to 0" if is_px4 else "SERIALn_BAUD to 921"
    faster_line = f"set the port's {baud}, and open it at 921600 baud"
    if passive:
        setting = "`mavlink stream`" if is_px4 else "SRn_*, or MAVn_* from ArduPilot 4.7"
        return f"drop --passive, or set the rate in the autopilot ({setting})"
    if negotiator.gave_up:
        return "stop the ground station from setting rates, or give flightwatch a port of its own"
    if negotiator.unanswered:
        return "the autopilot does not answer; check the transmit wire and the signing key"
    if message in negotiator.refused and not measured_hz:
        return "this firmware does not have it; update the firmware"
    if negotiator.is_throttled or measured_hz < ENOUGH * granted_hz:
        return f"the link is full; {faster_line}"
    if negotiator.is_legacy:
        return "ArduPilot before 4.0 sets rates only by group; update the firmware"
    if message in negotiator.limited:
        return "the autopilot refuses more" + "; raise SCHED_LOOP_RATE" * (not is_px4)
    if not negotiator.settled:
        return "the rates were still being raised; listen for longer, with --seconds 60"
    budget = f"the budget of {negotiator.budget / 1000:g} kB/s allows no more"
    if line_rate is not None and line_rate < _AMPLE_LINE:
        return f"{budget}; {faster_line}, with no radio on it and no --budget"
    return f"{budget}; if no radio shares this link, give --budget 12"
