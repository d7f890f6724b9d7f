"""A test double that speaks MAVLink as ArduPilot 4.6 and PX4 were seen to, with the demo flight's data.

It is handed the time and uses pymavlink's own encoder and parser, none of ours.
"""

import bisect
import copy
import functools
import math
import struct
from collections import defaultdict

from pymavlink.dialects.v10 import ardupilotmega as mav1
from pymavlink.dialects.v20 import ardupilotmega as mav

from flightwatch_models import DEMO_FLIGHT

FAULT_S = 122.62
IDS = {message.msgname: number for number, message in mav.mavlink_map.items()} | {
    "ESC_INFO": 290,
    "ESC_STATUS": 291,
}
NAMES = {number: name for name, number in IDS.items()}
ESCS, AUX_BANK = "ESC_TELEMETRY_1_TO_4", "SERVO_OUTPUT_RAW_1"
GROUPS = {
    mav.MAV_DATA_STREAM_RAW_SENSORS: ("RAW_IMU", "SCALED_PRESSURE"),
    mav.MAV_DATA_STREAM_EXTENDED_STATUS: ("SYS_STATUS", "GPS_RAW_INT", "NAV_CONTROLLER_OUTPUT", "MEMINFO"),
    mav.MAV_DATA_STREAM_RC_CHANNELS: ("SERVO_OUTPUT_RAW",),
    mav.MAV_DATA_STREAM_POSITION: ("GLOBAL_POSITION_INT",),
    mav.MAV_DATA_STREAM_EXTRA1: ("ATTITUDE",),
    mav.MAV_DATA_STREAM_EXTRA2: ("VFR_HUD",),
    mav.MAV_DATA_STREAM_EXTRA3: (
        "VIBRATION",
        "BATTERY_STATUS",
        "EKF_STATUS_REPORT",
        "SYSTEM_TIME",
        "AHRS",
        ESCS,
    ),
}
_PX4_FAST = {
    "HIGHRES_IMU": 50,
    "SCALED_PRESSURE": 1,
    "GPS_RAW_INT": 5,
    "SYSTEM_TIME": 1,
    "BATTERY_STATUS": 0.5,
}
_PX4_SLOW = {"GLOBAL_POSITION_INT": 5, "EXTENDED_SYS_STATE": 0.1}
PX4_MODES = {
    "normal": _PX4_SLOW | {"ATTITUDE": 15, "VFR_HUD": 4, "SYS_STATUS": 1, "SERVO_OUTPUT_RAW": 1},
    "minimal": _PX4_SLOW | {"ATTITUDE": 10, "VFR_HUD": 1, "GPS_RAW_INT": 0.5, "SYS_STATUS": 0.1},
    "onboard": _PX4_FAST | {"ATTITUDE": 100, "GLOBAL_POSITION_INT": 50, "ATTITUDE_TARGET": 10, "VFR_HUD": 10}
    | {"SERVO_OUTPUT_RAW": 10, "SYS_STATUS": 5, "EXTENDED_SYS_STATE": 5, "VIBRATION": 0.5, "ESC_STATUS": 10},
    "config": _PX4_FAST | {"ATTITUDE": 50, "GLOBAL_POSITION_INT": 10, "ATTITUDE_TARGET": 8, "VFR_HUD": 20}
    | {"SERVO_OUTPUT_RAW": 20, AUX_BANK: 20, "SYS_STATUS": 1, "EXTENDED_SYS_STATE": 2, "VIBRATION": 2.5},
}  # fmt: skip
_ON_REQUEST = {"SYSTEM_TIME", "SCALED_IMU2", "BATTERY_STATUS", "AUTOPILOT_VERSION"}
_ONLY_PX4 = {"HIGHRES_IMU", "ESTIMATOR_STATUS", "ESC_STATUS", "ESC_INFO"}
_ONLY_ARDUPILOT = {"RAW_IMU", "EKF_STATUS_REPORT", "MEMINFO", "AHRS", ESCS}


@functools.cache
def tlog_records(path=DEMO_FLIGHT):
    """(seconds since the first, frame) of an undamaged tlog."""
    data, at, records = path.read_bytes(), 0, []
    start = int.from_bytes(data[:8], "big")
    while at + 16 <= len(data):
        end = at + 8 + data[at + 9] + (12 + 13 * (data[at + 10] & 1) if data[at + 8] == 0xFD else 8)
        records.append(((int.from_bytes(data[at : at + 8], "big") - start) * 1e-6, data[at + 8 : end]))
        at = end
    return records


@functools.cache
def _flight():
    times, frames = defaultdict(list), defaultdict(list)
    for time_s, frame in tlog_records():
        name = mav.mavlink_map[int.from_bytes(frame[7:10], "little")].msgname
        times[name].append(time_s)
        frames[name].append(frame)
    return dict(times), dict(frames)


@functools.lru_cache(2000)
def _decoded(frame):
    return mav.MAVLink(None).decode(bytearray(frame))


def encode(message, system, component, sequence=0):
    encoder = mav.MAVLink(None, system, component)
    encoder.seq = sequence
    return message.pack(encoder)


def heartbeat(system, component, vehicle_type, firmware=mav.MAV_AUTOPILOT_INVALID):
    return encode(mav.MAVLink_heartbeat_message(vehicle_type, firmware, 0, 0, 4, 3), system, component)


def _parameters(kind, on_aux):
    if kind == "px4":
        found = {f"PWM_{bank}_FUNC{output}": 0 for bank in ("MAIN", "AUX") for output in range(1, 9)}
        for rotor, (x, y) in enumerate([(1.0, 1.0), (-1.0, -1.0), (1.0, -1.0), (-1.0, 1.0)]):
            found |= {f"CA_ROTOR{rotor}_PX": x, f"CA_ROTOR{rotor}_PY": y, f"CA_ROTOR{rotor}_KM": 0.05 * x * y}
            found[f"PWM_{'AUX' if on_aux else 'MAIN'}_FUNC{rotor + 1}"] = 101 + rotor
        return found | {"CA_AIRFRAME": 0, "CA_ROTOR_COUNT": 4}
    functions = {
        "plane": [4, 19, 70, 21],
        "quadplane": [4, 19, 70, 21, 33, 34, 35, 36],
    }.get(kind, [0] * 8 * on_aux + [33, 34, 35, 36])
    found = {f"SERVO{output}_FUNCTION": f for output, f in enumerate([*functions, *[0] * 16][:16], 1)}
    return found | {
        "plane": {"SCHED_LOOP_RATE": 50, "Q_ENABLE": 0},
        "quadplane": {"SCHED_LOOP_RATE": 300, "Q_ENABLE": 1, "Q_FRAME_CLASS": 1, "Q_FRAME_TYPE": 1},
    }.get(kind, {"SCHED_LOOP_RATE": 400, "FRAME_CLASS": 1, "FRAME_TYPE": 1})


class Autopilot:
    """`kind` is copter, plane (with its default 50 Hz loop), quadplane, legacy (a copter before 4.0) or px4.

    With `on_aux`, a copter's motors are on outputs 9 to 12, or on PX4's second bank.

    It stands disarmed on the ground, or flies the demo flight from `fly_from_s` on.
    """

    def __init__(
        self,
        kind="copter",
        *,
        system=1,
        fly_from_s=None,
        key=None,
        signing_stamp=10**14,
        on_aux=False,
        mode="normal",
    ):
        self.on_aux, self.mode, self.parameters = on_aux, mode, _parameters(kind, on_aux)
        self.silent = {ESCS, "ESC_STATUS", "ESC_INFO"}
        """Messages for which it has no data."""
        self.throttle = 1.0
        """PX4 multiplies every rate by this, to fit a slow link."""
        self.warnings, self.ignored_commands = [], set()
        self.kind, self.system, self.fly_from_s = kind, system, fly_from_s
        self.received = []
        """(time, message) of everything that was sent to it, valid or not."""
        self.sent_bytes = 0
        self.armed = None
        """In place of the flight's own state."""
        self._dialect = mav1 if kind == "legacy" else mav
        self._encoder = self._dialect.MAVLink(None, system, 1)
        self._parser = mav.MAVLink(None)
        self._parser.robust_parsing = True
        if key:
            for end in (self._encoder, self._parser):
                end.signing.secret_key, end.signing.timestamp = key, signing_stamp
            self._encoder.signing.sign_outgoing = True
        self._saved_hz = 1 if "plane" in kind else 0
        self._started_at = None
        self._boot(-60.0)

    def messages(self, name):
        return [message for _, message in self.received if message.get_type() == name]

    @property
    def texts(self):
        return [message.text for message in self.messages("STATUSTEXT")]

    def requests_for(self, name):
        return [
            round(1e6 / m.param2)
            for m in self.messages("COMMAND_LONG")
            if (m.command, m.param1) == (511, IDS[name])
        ]

    def reboot(self):
        self._boot(self._now + 1.5)

    def override(self, rate_hz=4, groups=GROUPS):
        """What a ground station's REQUEST_DATA_STREAM does on a shared port."""
        for group in groups:
            self.rates_hz.update(dict.fromkeys(GROUPS[group], rate_hz))
        if "plane" in self.kind:
            self._saved_hz = rate_hz

    def step(self, now_s):
        """The frames that are due."""
        if self._started_at is None:
            self._started_at = now_s
        self._now = now = now_s - self._started_at
        if now < self._booted_at:
            return []
        due = []
        for name, rate_hz in self.rates_hz.items():
            at = self._due.setdefault(name, now)
            rate_hz *= 1 if name == "HEARTBEAT" else self.throttle
            while rate_hz and at <= now:
                due.append((at, name))
                self._due[name] = at = at + math.floor(1000 / rate_hz) / 1000
            if not rate_hz:
                del self._due[name]
        messages = [self._message(name, at) for at, name in sorted(due)]
        messages, self._answers = self._answers + [message for message in messages if message], []
        frames = []
        for message in messages:
            frames.append(message.pack(self._encoder))
            self._encoder.seq = (self._encoder.seq + 1) % 256
        self.sent_bytes += sum(map(len, frames))
        return frames

    def receive(self, data):
        for message in self._parser.parse_buffer(data) or ():
            self.received.append((self._now, message))
            if self._now < self._booted_at or getattr(message, "target_system", None) != self.system:
                continue
            if message.get_type() == "REQUEST_DATA_STREAM" and self.kind != "px4":
                self.override(
                    message.req_message_rate, [message.req_stream_id] if message.req_stream_id else GROUPS
                )
            elif message.get_type() == "PARAM_REQUEST_READ" and message.param_id in self.parameters:
                self._answers.append(self._parameter(message.param_id))
            elif message.get_type() == "COMMAND_LONG" and message.command not in self.ignored_commands:
                addressee = (
                    ()
                    if self.kind == "legacy"
                    else (0, 0, message.get_srcSystem(), message.get_srcComponent())
                )
                self._answers.append(
                    self._dialect.MAVLink_command_ack_message(
                        message.command, self._obey(message), *addressee
                    )
                )

    def _boot(self, at):
        self._booted_at, self._now = at, getattr(self, "_now", 0.0)
        self._due, self._answers, self._encoder.seq = {}, [], 0
        self.rates_hz = {"HEARTBEAT": 1}
        if self.kind == "px4":
            self.rates_hz |= PX4_MODES[self.mode]
        elif self._saved_hz:
            self.override(self._saved_hz)

    def _parameter(self, name):
        value, kind = self.parameters[name], mav.MAV_PARAM_TYPE_REAL32
        if self.kind == "px4" and isinstance(value, int):
            (value,), kind = struct.unpack("<f", struct.pack("<i", value)), mav.MAV_PARAM_TYPE_INT32
        return self._dialect.MAVLink_param_value_message(name.encode(), value, kind, 1000, 65535)

    def _obey(self, command):
        if command.command not in (511, 512) or self.kind == "legacy":
            return mav.MAV_RESULT_UNSUPPORTED
        name, is_px4 = NAMES[int(command.param1)], self.kind == "px4"
        known = {*_flight()[0], *_ON_REQUEST, *_ONLY_PX4, *_ONLY_ARDUPILOT}
        if name not in known - (_ONLY_ARDUPILOT if is_px4 else _ONLY_PX4):
            return mav.MAV_RESULT_FAILED if is_px4 == (command.command == 511) else mav.MAV_RESULT_DENIED
        if command.command == 512:
            message = self._message(name, self._now)
            self._answers += [message] if message else []
            return mav.MAV_RESULT_DENIED if is_px4 and not message else mav.MAV_RESULT_ACCEPTED
        rate_hz = 1e6 / command.param2
        if rate_hz > {"plane": 40}.get(self.kind, 240):
            self.warnings.append(f"Requested rate for message ID {IDS[name]} too fast")
            return mav.MAV_RESULT_DENIED
        self.rates_hz[name] = rate_hz  # on PX4, id 36 is the first bank of outputs alone
        self._due.pop(name, None)
        return mav.MAV_RESULT_ACCEPTED

    def _message(self, name, at):
        uptime_s = at - self._booted_at
        if name in self.silent or (name == "ATTITUDE_TARGET" and self.kind == "plane"):
            return None
        if name == "SYSTEM_TIME":
            return self._dialect.MAVLink_system_time_message(round((1.8e9 + at) * 1e6), round(uptime_s * 1e3))
        if name == "AUTOPILOT_VERSION":
            return mav.MAVLink_autopilot_version_message(
                0, 0x040602FF, 0, 0, 0, *[[0] * 8] * 3, 0, 0, 0xC0FFEE
            )
        if name in ("MEMINFO", "AHRS", "ESTIMATOR_STATUS", "EKF_STATUS_REPORT"):
            kind = self._dialect.mavlink_map[IDS[name]]
            return kind(*[0] * len(kind.fieldnames))
        times, frames = _flight()
        kept = {"HIGHRES_IMU": "RAW_IMU", "SCALED_IMU2": "RAW_IMU", AUX_BANK: "SERVO_OUTPUT_RAW"}.get(
            name, name
        )
        if kept not in times:
            return None
        flight_s = 0.5 + at % 1.5 if self.fly_from_s is None else self.fly_from_s + at
        index = max(0, bisect.bisect(times[kept], flight_s) - 1)
        message = copy.copy(_decoded(frames[kept][index]))
        if name == "HEARTBEAT":
            self._fill_heartbeat(message, uptime_s)
        elif name == "EXTENDED_SYS_STATE" and self.kind in ("plane", "px4"):
            message.vtol_state = mav.MAV_VTOL_STATE_UNDEFINED
        elif kept == "SERVO_OUTPUT_RAW":
            message = self._outputs(message, port=int(name == AUX_BANK))
        elif name == "SCALED_IMU2":
            message = mav.MAVLink_scaled_imu2_message(
                0, *(getattr(message, f) for f in message.fieldnames[1:10])
            )
        elif name == "HIGHRES_IMU":
            raw = [getattr(message, axis + sensor) for sensor in ("acc", "gyro", "mag") for axis in "xyz"]
            values = [value * (9.80665e-3 if index < 3 else 1e-3) for index, value in enumerate(raw)]
            pressure_pa = 95000 + math.sin(37 * at)
            message = mav.MAVLink_highres_imu_message(0, *values, pressure_pa, 0, 580, 25, 0x1BFF)
        if hasattr(message, "time_usec"):
            message.time_usec = round(uptime_s * 1e6)
        if hasattr(message, "time_boot_ms"):
            message.time_boot_ms = round(uptime_s * 1e3)
        if self.kind == "legacy":
            old = mav1.mavlink_map[message.get_msgId()]
            return old(*(getattr(message, field) for field in old.fieldnames))
        return message

    def _outputs(self, message, port):
        motors = [getattr(message, f"servo{output}_raw") for output in range(1, 5)]
        before = [1500, 1500, 1000, 1500] if self.kind == "quadplane" else [0] * 8 * self.on_aux
        pulses = motors * (port == self.on_aux) if self.kind == "px4" else before + motors
        return mav.MAVLink_servo_output_raw_message(0, port, *[*pulses, *[0] * 16][:16])

    def _fill_heartbeat(self, message, uptime_s):
        armed = self.fly_from_s is not None if self.armed is None else self.armed
        message.base_mode = message.base_mode & 127 | 128 * armed
        if "plane" in self.kind:
            message.type = mav.MAV_TYPE_FIXED_WING
        if self.kind == "px4":
            message.autopilot = mav.MAV_AUTOPILOT_PX4
        elif uptime_s < 2:
            message.system_status = mav.MAV_STATE_BOOT
