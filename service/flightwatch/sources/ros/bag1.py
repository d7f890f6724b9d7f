"""A ROS 1 bag, format 2.0: records of a header of `name=value` fields, then data, each after its length."""

import struct
from collections.abc import Collection

from flightwatch.errors import SourceError
from flightwatch.sources.layout import text_of
from flightwatch.sources.ros.storage import LARGEST_CHUNK, ChunkedStorage, Message, Topic, decompress

_FIRST_RECORD = len(b"#ROSBAG V2.0\n")
_BAG_HEADER, _CHUNK, _CHUNK_INFO, _CONNECTION = b"\3", b"\5", b"\6", b"\7"
_IS_MESSAGE, _CONNECTION_FIELD, _TIME_FIELD = b"\4\0\0\0op=\2", b"\x09\0\0\0conn=", b"\x0d\0\0\0time="
_FIELD_NAME_BYTES = 9
_LARGEST_HEADER = 1 << 16
_LENGTH, _TIME = struct.Struct("<I"), struct.Struct("<II")


def _number(data: bytes) -> int:
    return int.from_bytes(data, "little")


def _fields(header: bytes) -> dict[bytes, bytes]:
    fields, at = {}, 0
    while at < len(header) and (length := _number(header[at : at + 4])):
        name, _, fields[name] = header[at + 4 : at + 4 + length].partition(b"=")
        at += 4 + length
    return fields


class Bag1(ChunkedStorage):
    def _record(self, offset: int) -> tuple[dict[bytes, bytes], int, int]:
        """Its header, and its data's offset and length."""
        length = min(_number(self._read(offset, 4)), _LARGEST_HEADER)
        header = self._read(offset + 4, length + 4)
        return _fields(header[:length]), offset + length + 8, _number(header[length:])

    def _survey(self) -> list[tuple[int, int]]:
        offsets: list[int] = []
        starts: dict[int, int] = {}
        at = _FIRST_RECORD
        while at < self._size:
            header, data_at, length = self._record(at)
            kind = header.get(b"op")
            if kind is None:
                break
            if kind == _BAG_HEADER and header.get(b"encryptor"):
                raise SourceError("it is encrypted; decrypt it with `rosbag decrypt`")
            if kind == _CHUNK:
                offsets.append(at)
                if not length:
                    break
            elif kind == _CONNECTION:
                self._connect(header, self._read(data_at, length))
            elif kind == _CHUNK_INFO:
                stamp = header.get(b"start_time", b"")
                starts[_number(header.get(b"chunk_pos", b""))] = _number(stamp[:4]) * 10**9 + _number(
                    stamp[4:8]
                )
            at = data_at + length
        self.is_damaged = at != self._size
        if all(offset in starts for offset in offsets):
            return [(starts[offset], offset) for offset in offsets]
        return self._opened(offsets)

    def _connect(self, header: dict[bytes, bytes], data: bytes) -> None:
        details = _fields(data)
        name, kind = text_of(header.get(b"topic", b"")), text_of(details.get(b"type", b""))
        topic = Topic(
            name, kind.replace("/", "/msg/", 1), text_of(details.get(b"message_definition", b"")), True
        )
        self.topics.setdefault(_number(header.get(b"conn", b"")), topic)

    def _load(self, offset: int, wanted: Collection[int] | None) -> list[Message]:
        chunk, data_at, length = self._record(offset)
        # The chunk that was being written when the power went has no length yet.
        data = decompress(
            text_of(chunk.get(b"compression", b"")), self._read(data_at, length or LARGEST_CHUNK)
        )
        messages, at, size = [], 0, len(data)
        read_length, read_time = _LENGTH.unpack_from, _TIME.unpack_from
        try:
            while at < size:
                start = at + 8 + read_length(data, at)[0]
                end = start + read_length(data, start - 4)[0]
                header = data[at + 4 : start - 4]
                if end > size or not header:
                    break
                if _IS_MESSAGE in header:
                    (topic,) = read_length(header, header.index(_CONNECTION_FIELD) + _FIELD_NAME_BYTES)
                    if wanted is None or topic in wanted:
                        seconds, rest = read_time(header, header.index(_TIME_FIELD) + _FIELD_NAME_BYTES)
                        messages.append((seconds * 10**9 + rest, topic, data[start:end]))
                elif wanted is None and (fields := _fields(header)).get(b"op") == _CONNECTION:
                    self._connect(fields, data[start:end])
                at = end
        except (struct.error, ValueError):
            pass
        self.is_damaged |= at != _number(chunk.get(b"size", b""))
        return messages
