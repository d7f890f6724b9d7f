"""Write a flight as a tlog that holds what a real vehicle would have sent, and no trace of the injection."""

import struct
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from flightwatch_training.data.sitl.esc import EscTelemetry
from flightwatch_training.data.sitl.frames import (
    IDS,
    Snapshot,
    TimedFrame,
    decode,
    message_id,
    payload,
    rebuild,
)
from flightwatch_training.data.sitl.plans import Plan
from flightwatch_training.data.sitl.truth import SPARE_OUTPUT

RATES_HZ = {
    name: hz
    for hz, names in {
        50: "RAW_IMU ATTITUDE",
        25: "ATTITUDE_TARGET NAV_CONTROLLER_OUTPUT SERVO_OUTPUT_RAW",
        10: "VFR_HUD GLOBAL_POSITION_INT SCALED_PRESSURE SCALED_IMU2",
        5: "GPS_RAW_INT VIBRATION RC_CHANNELS",
        2: "SYS_STATUS BATTERY_STATUS EKF_STATUS_REPORT EXTENDED_SYS_STATE",
        1: "SYSTEM_TIME",
    }.items()
    for name in names.split()
}


def write_tlog(path: Path, plan: Plan, build: Sequence[bytes], frames: Sequence[TimedFrame]) -> None:
    """Sequence numbers are made afresh, or their gaps would mark the onset."""
    jammed = plan.fault and plan.fault.jammed_output
    timed = chain(((frames[0][0], frame) for frame in build), _as_sent(plan, frames))
    records = []
    for sequence, (time_s, frame) in enumerate(timed):
        body = payload(frame)
        if jammed and message_id(frame) == IDS["SERVO_OUTPUT_RAW"]:
            body = _with_command(body, jammed)
        records += [struct.pack(">Q", round((plan.start_utc + time_s) * 1e6)), rebuild(frame, sequence, body)]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(records))


def _as_sent(plan: Plan, frames: Sequence[TimedFrame]) -> Iterator[tuple[float, bytes]]:
    """Without the simulator's truth, its texts, and the answers to what the script sent."""
    kept = {IDS[name] for name in (*RATES_HZ, "HEARTBEAT")}
    if not plan.sensors.sends_second_imu:
        kept.remove(IDS["SCALED_IMU2"])
    escs = None if plan.sensors.esc_telemetry == "none" else EscTelemetry(plan)
    newest: dict[int, bytes] = {}
    settings = {"SIM_ENGINE_FAIL": 0.0, "SIM_ENGINE_MUL": 1.0}
    for time_s, number, frame in frames:
        newest[number] = frame
        if number in kept or (number == IDS["STATUSTEXT"] and not decode(frame).text.startswith("SIM ")):
            yield time_s, frame
        elif escs and number == IDS["PARAM_VALUE"]:
            setting = decode(frame)
            settings[setting.param_id] = setting.param_value
        elif escs and number == IDS["SIM_STATE"]:
            now = Snapshot(time_s, newest)
            if "SYS_STATUS" in now and "SERVO_OUTPUT_RAW" in now:
                scaled = {round(settings["SIM_ENGINE_FAIL"]) + 1: settings["SIM_ENGINE_MUL"]}
                yield from ((time_s, each) for each in escs.frames(now, scaled))


def _with_command(body: bytes, output: int) -> bytes:
    """A real autopilot goes on commanding a surface that has jammed."""
    time_us, *pulses = struct.unpack("<I8HB8H", body)
    pulses[output - 1], pulses[SPARE_OUTPUT] = pulses[SPARE_OUTPUT], 0  # the port's byte comes before it
    return struct.pack("<I8HB8H", time_us, *pulses)
