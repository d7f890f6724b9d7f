"""MAVLink 2 frames, kept as bytes. Only the few that are asked for are ever decoded."""

import struct
from dataclasses import dataclass
from typing import Any

from fastcrc import crc16
from pymavlink.dialects.v20 import ardupilotmega as mavlink

HEADER_BYTES = 10
CHECKSUM_BYTES = 2
IDS: dict[str, int] = {kind.msgname: number for number, kind in mavlink.mavlink_map.items()}
TimedFrame = tuple[float, int, bytes]
"""The newest boot time in seconds, the message's id, and its frame."""

_DECODER = mavlink.MAVLink(None)


def message_id(frame: bytes) -> int:
    return int.from_bytes(frame[7:HEADER_BYTES], "little")


def payload(frame: bytes) -> bytes:
    """With the trailing zeros that MAVLink 2 leaves out."""
    size = mavlink.mavlink_map[message_id(frame)].unpacker.size
    return frame[HEADER_BYTES:-CHECKSUM_BYTES].ljust(size, b"\0")


def decode(frame: bytes) -> Any:
    return _DECODER.decode(bytearray(frame))


def rebuild(frame: bytes, sequence: int, body: bytes) -> bytes:
    """The same message from the same sender, with another sequence number and payload."""
    body = body.rstrip(b"\0") or b"\0"
    covered = bytes([len(body), 0, 0, sequence % 256]) + frame[5:HEADER_BYTES] + body
    extra = bytes([mavlink.mavlink_map[message_id(frame)].crc_extra])
    return frame[:1] + covered + struct.pack("<H", crc16.mcrf4xx(covered + extra))


@dataclass(frozen=True)
class Snapshot:
    """The newest frame of each message, at one moment. `SIM_STATE` is the simulator's truth."""

    time_s: float
    frames: dict[int, bytes]

    def __contains__(self, name: str) -> bool:
        return IDS[name] in self.frames

    def __getitem__(self, name: str) -> Any:
        return decode(self.frames[IDS[name]])

    def outputs_us(self) -> tuple[int, ...]:
        body = payload(self.frames[IDS["SERVO_OUTPUT_RAW"]])
        return struct.unpack_from("<4x8Hx8H", body)
