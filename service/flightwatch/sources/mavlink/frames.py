"""Find MAVLink 1 and 2 frames in a byte stream, check them, and unpack the wanted ones."""

import functools
import re
import struct
from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any

from fastcrc.crc16 import mcrf4xx
from pymavlink.dialects.v20 import ardupilotmega as dialect

from flightwatch.sources.layout import Fields, Layout, Unpack, c_columns

Frame = tuple[int, int, str, Fields]
"""(its offset in `FrameDecoder.buffer`, system id * 256 + component id, message name, the wanted fields)."""

TLOG_STAMP_BYTES = 8


def _message(name: str, number: int, crc_extra: int, *fields: tuple[str, str, int]) -> Any:
    names, types, lengths = zip(*fields, strict=True) if fields else ((), (), ())
    return SimpleNamespace(
        msgname=name, id=number, crc_extra=crc_extra, fieldnames=names, ordered_fieldnames=names,
        fieldtypes=types, array_lengths=lengths,
    )  # fmt: skip


# PX4 sends these, and pymavlink leaves them out as work in progress. Those with no fields are only checked.
_UNREAD_MESSAGES = {
    "LINK_NODE_STATUS": (8, 117), "COMMAND_CANCEL": (80, 14), "CELLULAR_STATUS": (334, 72),
    "VELOCITY_LIMITS": (355, 6), "FIGURE_EIGHT_EXECUTION_STATUS": (361, 93), "BATTERY_STATUS_V2": (369, 151),
    "FUEL_STATUS": (371, 10), "BATTERY_INFO": (372, 26), "TIME_ESTIMATE_TO_TARGET": (380, 232),
    "COMPONENT_INFORMATION": (395, 0), "COMPONENT_INFORMATION_BASIC": (396, 50),
    "COMPONENT_METADATA": (397, 182), "PLAY_TUNE_V2": (400, 110), "SUPPORTED_TUNES": (401, 183),
    "CURRENT_EVENT_SEQUENCE": (411, 106), "REQUEST_EVENT": (412, 33), "RESPONSE_EVENT_ERROR": (413, 77),
    "RADIO_RC_CHANNELS": (420, 20), "AVAILABLE_MODES": (435, 134), "CURRENT_MODE": (436, 193),
    "AVAILABLE_MODES_MONITOR": (437, 30), "GNSS_INTEGRITY": (441, 169), "CONTROL_STATUS": (512, 184),
}  # fmt: skip
_PX4_MESSAGES = (
    *(_message(name, *numbers) for name, numbers in _UNREAD_MESSAGES.items()),
    _message(
        "EVENT", 410, 160, ("id", "uint32_t", 0), ("event_time_boot_ms", "uint32_t", 0),
        ("sequence", "uint16_t", 0), ("destination_component", "uint8_t", 0),
        ("destination_system", "uint8_t", 0), ("log_levels", "uint8_t", 0), ("arguments", "uint8_t", 40),
    ),
    _message(
        "ESC_INFO", 290, 251, ("time_usec", "uint64_t", 0), ("error_count", "uint32_t", 4),
        ("counter", "uint16_t", 0), ("failure_flags", "uint16_t", 4), ("temperature", "int16_t", 4),
        ("index", "uint8_t", 0), ("count", "uint8_t", 0), ("connection_type", "uint8_t", 0),
        ("info", "uint8_t", 0),
    ),
    _message(
        "ESC_STATUS", 291, 10, ("time_usec", "uint64_t", 0), ("rpm", "int32_t", 4), ("voltage", "float", 4),
        ("current", "float", 4), ("index", "uint8_t", 0),
    ),
)  # fmt: skip
MESSAGES: dict[str, Any] = {
    message.msgname: message for message in (*_PX4_MESSAGES, *dialect.mavlink_map.values())
}

_MAGIC_1, _MAGIC_2 = 0xFE, 0xFD
_MAGIC = re.compile(rb"[\xfd\xfe]")
_WORD = struct.Struct("<xQ").unpack_from
"""The eight bytes after a frame's first, as one number."""
_HEADER_MASK_1, _HEADER_MASK_2 = 0xFF_FFFF_00FF, 0xFFFF_FFFF_00FF_FFFF
"""All of a header in that word but its sequence number."""
_NO_FRAME = 1 << 64
_MOST_KINDS = 4096
_SIGNED, _SIGNATURE_BYTES = 0x01, 13
_SHORTEST_FRAME = 9
_ZEROS = bytes(255)


@functools.cache
def layout_of(name: str) -> Layout:
    message = MESSAGES[name]
    types = dict(zip(message.fieldnames, message.fieldtypes, strict=True))
    return Layout(
        column
        for field, length in zip(message.ordered_fieldnames, message.array_lengths, strict=True)
        for column in c_columns(field, types[field].removesuffix("_mavlink_version"), length)
    )


def columns_of(name: str, fields: Sequence[str]) -> list[str]:
    """`fields`, with each whole array replaced by its elements."""
    columns = layout_of(name).columns
    return [column for field in fields for column in columns if field in (column, column.partition("[")[0])]


@functools.cache
def _unpacker(name: str, fields: tuple[str, ...]) -> tuple[Unpack | None, int]:
    """With the payload's length up to the last of `fields`."""
    if not fields:
        return Layout(()).unpacker(()), 0
    layout, columns = layout_of(name), columns_of(name, fields)
    last = max((layout.columns[column][0] for column in columns), default=0)
    return layout.unpacker(columns), min(
        (at for at, _ in layout.columns.values() if at > last), default=layout.size
    )


def payload_readers(wanted: Mapping[str, Sequence[str]]) -> dict[int, tuple[str, Unpack]]:
    """By message id, for frames that something else has found. A payload must be padded with zeros."""
    readers = {name: _unpacker(name, tuple(fields))[0] for name, fields in wanted.items()}
    return {MESSAGES[name].id: (name, unpack) for name, unpack in readers.items() if unpack}


def holds_tlog_records(head: bytes) -> bool:
    """Whether sound frames follow one another at the distance of a stamp."""
    decoder = FrameDecoder({}, prefix=TLOG_STAMP_BYTES)
    for start in range(0, len(head), 256):
        junk, frames = decoder.junk_bytes, decoder.frames
        decoder.decode(head[start : start + 256], last=start + 256 >= len(head))
        if decoder.frames > frames and decoder.junk_bytes == junk:
            return True
    return False


_Kind = tuple[int, int, int, bytes, int, str, Unpack | None, bool]
"""Of all frames with one header: the offsets of their payload, their checksum and the next frame; the
checksum's seed; their sender, name and unpacker; and whether the payload holds all the wanted fields."""


class FrameDecoder:
    """Feed it bytes, cut anywhere. `prefix` is the size of what precedes each frame: 8 in a tlog."""

    def __init__(self, wanted: Mapping[str, Sequence[str]], prefix: int = 0) -> None:
        """`wanted` maps a message's name to its fields. They unpack fastest when listed in wire order."""
        self.buffer = b""
        """The bytes that the last call's frames came from."""
        self.frames = 0
        self.junk_bytes = 0
        self._prefix = prefix
        self._next = prefix
        self._kinds: dict[int, _Kind] = {}
        self._messages = {
            message.id: (name, *(_unpacker(name, tuple(wanted[name])) if name in wanted else (None, 0)))
            for name, message in MESSAGES.items()
        }

    def decode(self, data: bytes, *, last: bool = False) -> list[Frame]:
        """With `last`, no more bytes will come, so a frame that claims more than there is must be junk."""
        prefix, kinds = self._prefix, self._kinds
        kept = min(self._next - prefix, len(self.buffer))
        self.buffer = buffer = self.buffer[kept:] + data
        at, size = self._next - kept, len(buffer)
        stop = size - _SHORTEST_FRAME
        found: list[Frame] = []
        good = 0
        while at <= stop:
            magic = buffer[at]
            if magic == _MAGIC_2:
                key = _WORD(buffer, at)[0] & _HEADER_MASK_2
            elif magic == _MAGIC_1:
                key = ~(_WORD(buffer, at)[0] & _HEADER_MASK_1)
            else:
                key = _NO_FRAME
            if kind := kinds.get(key) or self._learn(key, buffer[at : at + _SHORTEST_FRAME]):
                start, end, step, seed, sender, name, unpack, is_whole = kind
                if at + step - prefix <= size:
                    end += at
                    if mcrf4xx(buffer[at + 1 : end] + seed) == buffer[end] + buffer[end + 1] * 256:
                        if is_whole:
                            found.append((at, sender, name, unpack(buffer, at + start)))  # type: ignore[misc]
                        elif unpack:  # MAVLink 2 drops trailing zeros, and MAVLink 1 has no extensions
                            found.append((at, sender, name, unpack(buffer[at + start : end] + _ZEROS, 0)))
                        good += 1
                        at += step
                        continue
                elif not last:
                    break
            candidate = _next_magic(buffer, at + 1)
            self.junk_bytes += candidate - at
            at = candidate
        self._next = at
        self.frames += good
        return found

    def _learn(self, key: int, header: bytes) -> _Kind | None:
        """A link has few kinds of frame, so each one's header is taken apart only once."""
        if key == _NO_FRAME:
            return None
        if header[0] == _MAGIC_1:
            start, trailer, sender, number = 6, 2, header[3] << 8 | header[4], header[5]
        else:
            trailer = 2 + _SIGNATURE_BYTES * (header[2] & _SIGNED)
            start, sender, number = 10, header[5] << 8 | header[6], header[7] | header[8] << 8
        if number not in self._messages:
            return None
        (name, unpack, needed), end = self._messages[number], start + header[1]
        seed, is_whole = bytes([MESSAGES[name].crc_extra]), unpack is not None and needed <= header[1]
        if len(self._kinds) >= _MOST_KINDS:  # junk
            self._kinds.clear()
        self._kinds[key] = (start, end, end + trailer + self._prefix, seed, sender, name, unpack, is_whole)
        return self._kinds[key]


def _next_magic(buffer: bytes, start: int) -> int:
    match = _MAGIC.search(buffer, start)
    return match.start() if match else len(buffer)
