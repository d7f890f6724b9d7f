"""Find MAVLink 1 and 2 frames in a byte stream, check them, and unpack the wanted ones."""

import re
import struct
from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from typing import Any

from fastcrc.crc16 import mcrf4xx
from pymavlink.dialects.v20 import ardupilotmega as dialect

Frame = tuple[int, int, str, tuple[Any, ...]]
"""(its offset in `FrameDecoder.buffer`, system id * 256 + component id, message name, the wanted fields)."""

Unpack = Callable[[bytes, int], tuple[Any, ...]]

MESSAGES: dict[str, Any] = {message.msgname: message for message in dialect.mavlink_map.values()}

_MAGIC_1, _MAGIC_2 = 0xFE, 0xFD
_MAGIC = re.compile(rb"[\xfd\xfe]")
_SIGNED, _SIGNATURE_BYTES = 0x01, 13
_SHORTEST_FRAME = 8
_ZEROS = bytes(255)
_FORMAT_CODES = {
    "char": "s", "int8_t": "b", "uint8_t": "B", "uint8_t_mavlink_version": "B", "int16_t": "h",
    "uint16_t": "H", "int32_t": "i", "uint32_t": "I", "int64_t": "q", "uint64_t": "Q", "float": "f",
    "double": "d",
}  # fmt: skip


def _unpacker(message: Any, fields: Sequence[str]) -> tuple[Unpack, int]:
    """A function that reads only `fields`, in that order and with arrays flattened, and the bytes it needs."""
    types = dict(zip(message.fieldnames, message.fieldtypes, strict=True))
    layout, padding, slots, count = "<", "", {}, 0
    for name, length in zip(message.ordered_fieldnames, message.array_lengths, strict=True):
        code = f"{length or 1}{_FORMAT_CODES[types[name]]}"
        if name in fields:
            layout, padding = layout + padding + code, ""
            width = 1 if types[name] == "char" else length or 1
            slots[name], count = range(count, count + width), count + width
        else:
            padding += f"{struct.calcsize('<' + code)}x"
    packed = struct.Struct(layout)
    order = [slot for name in fields for slot in slots[name]]
    if order == list(range(count)):
        return packed.unpack_from, packed.size
    reorder = itemgetter(*order)
    return lambda data, offset: reorder(packed.unpack_from(data, offset)), packed.size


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
        self._messages: dict[int, tuple[bytes, str, Unpack | None, int]] = {}
        for name, message in MESSAGES.items():
            unpack, size = _unpacker(message, wanted[name]) if name in wanted else (None, 0)
            self._messages[message.id] = (bytes([message.crc_extra]), name, unpack, size)

    def decode(self, data: bytes, *, last: bool = False) -> list[Frame]:
        """With `last`, no more bytes will come, so a frame that claims more than there is must be junk."""
        prefix, messages = self._prefix, self._messages
        kept = min(self._next - prefix, len(self.buffer))
        self.buffer = buffer = self.buffer[kept:] + data
        at, size = self._next - kept, len(buffer)
        stop = size - _SHORTEST_FRAME
        found: list[Frame] = []
        good = 0
        while at <= stop:
            magic = buffer[at]
            if magic == _MAGIC_2:
                start = at + 10
                if start > size:
                    break
                known = messages.get(buffer[at + 7] | buffer[at + 8] << 8 | buffer[at + 9] << 16)
                trailer = 2 + _SIGNATURE_BYTES if buffer[at + 2] & _SIGNED else 2
                sender = at + 5
            elif magic == _MAGIC_1:
                start, known, trailer, sender = at + 6, messages.get(buffer[at + 5]), 2, at + 3
            else:
                known = None
            if known is not None:
                end = start + buffer[at + 1]
                if end + trailer <= size:
                    crc_extra, name, unpack, needed = known
                    if mcrf4xx(buffer[at + 1 : end] + crc_extra) == buffer[end] | buffer[end + 1] << 8:
                        if unpack is not None:
                            # MAVLink 2 drops a payload's trailing zeros, and MAVLink 1 has no extensions.
                            whole = start + needed <= end
                            fields = unpack(buffer, start) if whole else unpack(buffer[start:end] + _ZEROS, 0)
                            found.append((at, buffer[sender] << 8 | buffer[sender + 1], name, fields))
                        good += 1
                        at = end + trailer + prefix
                        continue
                elif not last:
                    break
            candidate = _next_magic(buffer, at + 1)
            self.junk_bytes += candidate - at
            at = candidate
        self._next = at
        self.frames += good
        return found


def _next_magic(buffer: bytes, start: int) -> int:
    match = _MAGIC.search(buffer, start)
    return match.start() if match else len(buffer)
