"""What only a live link reads from a frame that has been checked: its envelope, a heartbeat, a parameter."""

import struct
from collections.abc import Iterable
from typing import Any, NamedTuple

_MAGIC_2, _SIGNED = 0xFD, 1
_HEARTBEAT = struct.Struct("<IBBBB")
_PARAM_VALUE = struct.Struct("<f4x16s")


class Heartbeat(NamedTuple):
    custom_mode: int
    vehicle_type: int
    firmware: int
    base_mode: int
    state: int


def cut_out(buffer: bytes, starts: Iterable[int]) -> list[bytes]:
    return [
        buffer[
            at : at + buffer[at + 1] + (12 + 13 * (buffer[at + 2] & _SIGNED) if buffer[at] == _MAGIC_2 else 8)
        ]
        for at in starts
    ]


def sequence_numbers(frames: list[bytes]) -> list[int]:
    return [frame[4 if frame[0] == _MAGIC_2 else 2] for frame in frames]


def version(frame: bytes) -> int:
    return 2 if frame[0] == _MAGIC_2 else 1


def is_signed(frame: bytes) -> bool:
    return frame[0] == _MAGIC_2 and bool(frame[2] & _SIGNED)


def read_heartbeat(frame: bytes) -> Heartbeat:
    return Heartbeat(*_unpack(_HEARTBEAT, frame))


def read_parameter(frame: bytes) -> tuple[str, float]:
    value, name = _unpack(_PARAM_VALUE, frame)
    return name.partition(b"\0")[0].decode("ascii", "replace"), value


def _unpack(layout: struct.Struct, frame: bytes) -> tuple[Any, ...]:
    start = 10 if frame[0] == _MAGIC_2 else 6
    return layout.unpack_from(frame[start : start + frame[1]] + bytes(layout.size))
