import functools
import math
import re
import shutil
import struct

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from tests.sources.writers import flight as f
from tests.sources.writers import tlog, ulog

CHUNK_BYTES = 1 << 14

_HEADER = "std_msgs/Header header\n"
_C_TYPES = {"float": "float32", "double": "float64"}


def _as_msg(fields):
    fields = re.sub(
        r"\b(float|double)\b", lambda m: _C_TYPES[m[1]], fields.replace("_t ", " ").replace("_t[", "[")
    )
    return "uint64 timestamp\n" + fields.replace("esc_report", "EscReport").replace(
        " _padding", " padding"
    ).replace(";", "\n")


def px4_type(topic):
    return "px4_msgs/msg/" + topic.title().replace("_", "")


DEFINITIONS = {
    "mavros_msgs/msg/State": _HEADER + "bool connected\nbool armed\nstring mode",
    "mavros_msgs/msg/RCOut": _HEADER + "uint16[] channels",
    "mavros_msgs/msg/StatusText": _HEADER + "uint8 severity\nstring text",
    "mavros_msgs/msg/NavControllerOutput": _HEADER + "float32 nav_roll\nfloat32 nav_pitch",
    "mavros_msgs/msg/ESCTelemetryItem": "float32 temperature\nfloat32 current\nint32 rpm",
    "mavros_msgs/msg/ESCTelemetry": _HEADER + "ESCTelemetryItem[] esc_telemetry",
    "mavros_msgs/msg/Mavlink": _HEADER
    + "uint8 magic\nuint8 len\nuint8 incompat_flags\nuint8 compat_flags\nuint8 seq\nuint8 sysid\n"
    + "uint8 compid\nuint32 msgid\nuint16 checksum\nuint64[] payload64",
    "ardupilot_msgs/msg/Status": _HEADER + "uint8 vehicle_type\nuint8 mode\nbool armed\nbool flying",
    "px4_msgs/msg/EscReport": "int32 esc_rpm\nfloat32 esc_current\nfloat32 esc_temperature",
    **{px4_type(topic): _as_msg(fields) for topic, (fields, _) in ulog.FORMATS.items()},
}


@functools.cache
def store(is_ros1):
    types = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_HUMBLE)
    for name, text in DEFINITIONS.items():
        types.register(get_types_from_msg(text, name))
    return types


def build(types, name, values):
    """A message with zeros wherever `values`, nested dictionaries, says nothing."""
    fields = {}
    for field, (node, details) in types.fielddefs[name][1]:
        value = values.get(field)
        if node == Nodetype.BASE:
            fields[field] = value if value is not None else "" if details[0] == "string" else 0
        elif node == Nodetype.NAME:
            fields[field] = build(types, details, value or {})
        elif details[0][0] == Nodetype.NAME:
            fields[field] = [build(types, details[0][1], item) for item in value or [{}] * details[1]]
        else:
            fields[field] = np.array([0] * details[1] if value is None else value, details[0][1][0])
    return types.types[name](**fields)


def header(time):
    return {"stamp": {"sec": int(f.UNIX_S + time), "nanosec": round(time % 1 * 1e9)}}


def _xyz(x, y, z):
    return {"x": x, "y": y, "z": z}


def _flu(x, y, z):
    return _xyz(x, -y, -z)


def _enu(north, east, down):
    return _xyz(east, north, -down)


def _multiply(a, b):
    return (
        a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3],
        a[0] * b[1] + a[1] * b[0] + a[2] * b[3] - a[3] * b[2],
        a[0] * b[2] - a[1] * b[3] + a[2] * b[0] + a[3] * b[1],
        a[0] * b[3] + a[1] * b[2] - a[2] * b[1] + a[3] * b[0],
    )


# As mavros does it: turn the world from NED to ENU, and the body from FRD to FLU.
_TURNED = _multiply(_multiply(f.quaternion(math.pi, 0, math.pi / 2), f.quaternion(*f.ATTITUDE)), (0, 1, 0, 0))
_ORIENTATION = dict(zip("wxyz", _TURNED, strict=True))
_IMU = "sensor_msgs/msg/Imu"


def _standard(time, pose, twist, fix, battery):
    place = {"position": _enu(0, 0, -f.height(time)), "orientation": _ORIENTATION}
    return [
        (pose, "geometry_msgs/msg/PoseStamped", {"pose": place}),
        (twist, "geometry_msgs/msg/TwistStamped", {"twist": {"linear": _enu(*f.VELOCITY)}}),
        (
            fix,
            "sensor_msgs/msg/NavSatFix",
            dict(zip(("latitude", "longitude", "altitude"), f.GPS, strict=True)),
        ),
        (battery, "sensor_msgs/msg/BatteryState", {"voltage": f.VOLTAGE, "current": -f.CURRENT}),
    ]


def mavros(seconds, namespace="/mavros"):
    """Each message's time, topic, type and values."""
    for time, at_10_hz, at_1_hz in f.ticks(seconds):
        imu = {"linear_acceleration": _flu(*f.ACCEL), "angular_velocity": _flu(*f.GYRO)}
        due = [("imu/data_raw", _IMU, imu), ("imu/data", _IMU, {"orientation": _ORIENTATION})]
        if at_1_hz:
            due.append(
                ("state", "mavros_msgs/msg/State", {"connected": True, "armed": True, "mode": "LOITER"})
            )
        if at_10_hz:
            escs = zip(f.RPM, f.ESC_AMPERES, f.ESC_CELSIUS, strict=True)
            escs = [
                {"rpm": rpm, "current": amperes, "temperature": celsius} for rpm, amperes, celsius in escs
            ]
            target = dict(zip(("nav_roll", "nav_pitch"), map(math.degrees, f.TARGET), strict=True))
            due += [
                *_standard(
                    time,
                    "local_position/pose",
                    "local_position/velocity_local",
                    "global_position/raw/fix",
                    "battery",
                ),
                ("imu/mag", "sensor_msgs/msg/MagneticField", {"magnetic_field": _flu(*f.times(1e10, f.MAG))}),
                ("imu/static_pressure", "sensor_msgs/msg/FluidPressure", {"fluid_pressure": f.BARO}),
                ("rc/out", "mavros_msgs/msg/RCOut", {"channels": f.pulses(time)}),
                ("nav_controller_output/output", "mavros_msgs/msg/NavControllerOutput", target),
                ("esc_telemetry/telemetry", "mavros_msgs/msg/ESCTelemetry", {"esc_telemetry": escs}),
            ]
        if time == f.BOOT_S + 1:
            due.append(("statustext/recv", "mavros_msgs/msg/StatusText", {"severity": 2, "text": f.WARNING}))
        for topic, name, values in due:
            yield time, f"{namespace}/{topic}", name, {"header": header(time), **values}


def ap_dds(seconds):
    for time, at_10_hz, _ in f.ticks(seconds):
        due = [
            (
                "imu/experimental/data",
                _IMU,
                {"linear_acceleration": _xyz(*f.ACCEL), "angular_velocity": _xyz(*f.GYRO)},
            )
        ]
        if at_10_hz:
            due += _standard(time, "pose/filtered", "twist/filtered", "navsat", "battery")
            due.append(("status", "ardupilot_msgs/msg/Status", {"vehicle_type": 2, "mode": 5, "armed": True}))
        for topic, name, values in due:
            yield time, f"/ap/{topic}", name, {"header": header(time), **values}


def px4(seconds):
    for time, topic, *flat in ulog.topics(seconds):
        values = {"timestamp": round((f.UNIX_S + time) * 1e6)}
        for length, field in re.findall(r"(?:\[(\d+)\])? ([a-z]\w*)", ulog.FORMATS[topic][0]):
            if field == "esc":
                names = ("esc_rpm", "esc_current", "esc_temperature")
                values[field] = [dict(zip(names, flat[n : n + 3], strict=True)) for n in range(0, 24, 3)]
            else:
                values[field], flat = (
                    (flat[: int(length)], flat[int(length) :]) if length else (flat[0], flat[1:])
                )
        yield time, f"/fmu/out/{topic}{'_v1' * (topic == 'vehicle_status')}", px4_type(topic), values


def mavlink(seconds):
    for time, message in tlog.messages(seconds):
        frame = tlog.record(0, message)[8:]
        names = ("magic", "len", "incompat_flags", "compat_flags", "seq", "sysid", "compid")
        values = dict(zip(names, frame, strict=False))
        values["msgid"], values["checksum"] = message.get_msgId(), struct.unpack("<H", frame[-2:])[0]
        values["payload64"] = np.frombuffer(frame[10:-2] + bytes(-frame[1] % 8), "<u8")
        yield time, "/mavlink/from", "mavros_msgs/msg/Mavlink", values


def _write(writer, messages, is_ros1):
    types, connections = store(is_ros1), {}
    serialize = types.serialize_ros1 if is_ros1 else types.serialize_cdr
    latest = {}

    def serialized(topic, name, values):
        """Most messages differ from their topic's last only in the stamp, which every type has at byte 4."""
        rest = {key: value for key, value in values.items() if key not in ("header", "timestamp")}
        if "payload64" in rest or latest.get(topic, [None])[0] != rest:
            latest[topic] = (rest, bytes(serialize(build(types, name, values), name)))
            return latest[topic][1]
        if "header" in values:
            stamp = struct.pack("<II", *values["header"]["stamp"].values())
        else:
            stamp = struct.pack("<Q", values["timestamp"])
        return latest[topic][1][:4] + stamp + latest[topic][1][12:]

    with writer:
        for time, topic, name, values in messages:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, name, typestore=types)
            recorded_ns = f.UNIX_S * 10**9 + round(time * 1e6) * 1000
            writer.write(connections[topic], recorded_ns, serialized(topic, name, values))
            # Small chunks, so that a small MCAP file has several.
            storage = getattr(writer, "storage", None)
            if hasattr(storage, "close_chunk") and storage.chunk.bio.tell() > CHUNK_BYTES:
                storage.close_chunk()


def write_ros1(path, messages, compression=None):
    writer = rosbag1.Writer(path)
    writer.chunk_threshold = CHUNK_BYTES
    if compression:
        writer.set_compression(rosbag1.Writer.CompressionFormat[compression])
    _write(writer, messages, is_ros1=True)


def write_ros2(folder, messages, storage="SQLITE3", compression=None):
    writer = rosbag2.Writer(folder, version=9, storage_plugin=rosbag2.StoragePlugin[storage])
    if compression:
        writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    _write(writer, messages, is_ros1=False)


def _write_ros2_file(path, messages, storage):
    folder = path.with_name(path.name + "_folder")
    write_ros2(folder, messages, storage)
    next(file for file in folder.iterdir() if file.suffix != ".yaml").rename(path)
    shutil.rmtree(folder)


def write_mavros_bag(path, seconds):
    write_ros1(path, mavros(seconds))


def write_mavlink_bag(path, seconds):
    write_ros1(path, mavlink(seconds))


def write_mavros_db3(path, seconds):
    _write_ros2_file(path, mavros(seconds), "SQLITE3")


def write_ap_dds_db3(path, seconds):
    _write_ros2_file(path, ap_dds(seconds), "SQLITE3")


def write_px4_mcap(path, seconds):
    _write_ros2_file(path, px4(seconds), "MCAP")
