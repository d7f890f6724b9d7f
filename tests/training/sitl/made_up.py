"""Frames and flights made up without a simulator."""

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightwatch_training.data.sitl.frames import IDS, Snapshot, message_id


def frame(name, **values):
    kind = mavlink.mavlink_map[IDS[name]]
    lengths = dict(zip(kind.ordered_fieldnames, kind.array_lengths, strict=True))
    zeros = {
        field: b"" if type_ == "char" else [0] * lengths[field] if lengths[field] else 0
        for field, type_ in zip(kind.fieldnames, kind.fieldtypes, strict=True)
    }
    return bytes(kind(**zeros | values).pack(mavlink.MAVLink(None, srcSystem=1, srcComponent=1)))


def outputs(pulses):
    return frame("SERVO_OUTPUT_RAW", **{f"servo{number}_raw": round(us) for number, us in pulses.items()})


def snapshot(time_s, *frames):
    return Snapshot(time_s, {message_id(each): each for each in frames})
