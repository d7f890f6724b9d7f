"""Why a stream is absent or slow on a MAVLink link, and what to do about it."""

from collections.abc import Mapping

from flightwatch.runtime.mavlink.negotiator import RateNegotiator
from flightwatch.runtime.mavlink.rates import WantedMessage

_SENSOR_FIXES = {
    "mag": "fit or enable a compass",
    "airspeed": "fit an airspeed sensor, or mute `airspeed` in the config file",
    "pitot": "fit an airspeed sensor, or mute `airspeed` in the config file",
    "gps": "wait for a 3D fix under open sky, or mute `gps` in the config file",
    "gps_velocity": "wait for a 3D fix under open sky, or mute `gps` in the config file",
    "voltage": "set up the battery monitor, or mute `power` in the config file",
    "current": "set up the current sensor",
}


def advise(streams: Mapping[str, float], negotiator: RateNegotiator | None, passive: bool) -> str:
    if negotiator is None:
        return "check that the autopilot sends a heartbeat on this link"
    fixes: dict[str, list[str]] = {}
    for stream, rate_hz in streams.items():
        need = next((need for need in negotiator.needs if stream in need.streams), None)
        if need is not None:
            fix, about_rate = _fix(stream, rate_hz, need, negotiator, passive)
            measured_hz = negotiator.measured_hz.get(need.message, 0)
            rate = f"{need.message} comes at {measured_hz:.0f} of {need.full_hz:g} Hz"
            fixes.setdefault(fix, []).extend([rate] * about_rate)
    return "; ".join(
        f"{', '.join(dict.fromkeys(rates))}: {fix}" if rates else fix for fix, rates in fixes.items()
    )


def _fix(
    stream: str, rate_hz: float, need: WantedMessage, negotiator: RateNegotiator, passive: bool
) -> tuple[str, bool]:
    measured_hz, granted_hz = (
        negotiator.measured_hz.get(need.message, 0.0),
        negotiator.granted_hz.get(need.message),
    )
    if measured_hz >= 0.75 * need.full_hz or (measured_hz and not rate_hz):
        return _SENSOR_FIXES.get(
            stream, f"{need.message} carries no usable {stream}: check the sensor"
        ), False
    if passive:
        return "drop --passive, or set the rate in the autopilot (SRn_* or `mavlink stream`)", True
    if negotiator.gave_up:
        return "stop the ground station from setting rates, or give flightwatch a port of its own", True
    if negotiator.unanswered:
        return "the autopilot does not answer; check the transmit wire and the signing key", True
    if need.message in negotiator.refused or need.message in negotiator.stepped_down:
        return "the autopilot refuses more; on ArduPilot raise SCHED_LOOP_RATE", True
    if granted_hz and not measured_hz:
        return "the autopilot agreed to send it, and may do so only in some flight modes", True
    if granted_hz and measured_hz < 0.75 * granted_hz:
        return "the link is full; raise the baud rate, and on PX4 MAV_n_RATE", True
    budget = f"{negotiator.budget / 1000:g} kB/s"
    return f"the budget of {budget} allows no more; if no radio shares this link, give --budget 12", True
