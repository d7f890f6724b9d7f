"""A ROS 1 bag, format 2.0: records of a header of `name=value` fields, then data, each after its length."""

import functools
import struct
from collections.abc import Callable, Collection
from typing import Any, BinaryIO

from flightwatch.errors import SourceError
from flightwatch.sources.compression import LARGEST_CHUNK, check_chunk
from flightwatch.sources.layout import text_of
from flightwatch.sources.ros.storage import MOST_PENDING, ChunkedStorage, Message, Topic, check_pending

_FIRST_RECORD = len(b"#ROSBAG V2.0\n")
_MESSAGE, _CHUNK, _CHUNK_INFO, _CONNECTION = b"\2", b"\5", b"\6", b"\7"
_LARGEST_HEADER = 1 << 16
_LENGTH, _CONNECTION_COUNT = struct.Struct("<I"), struct.Struct("<I4x")
_MESSAGE_HEADER_BYTES = 38
_MESSAGE_FIELDS = {b"op": "8x", b"conn": "4x5sI", b"time": "4x5sII"}


def _number(data: bytes) -> int:
    return int.from_bytes(data, "little")


def _fields(header: bytes) -> dict[bytes, bytes]:
    fields, at = {}, 0
    while at < len(header) and (length := _number(header[at : at + 4])):
        name, _, fields[name] = header[at + 4 : at + 4 + length].partition(b"=")
        at += 4 + length
    return fields


@functools.cache
def _message_reader(names: tuple[bytes, ...]) -> tuple[Callable[[bytes, int], tuple[Any, ...]], bool]:
    """For a header with its fields in this order, which is the writer's choice. With whether time leads."""
    pattern = "".join(_MESSAGE_FIELDS[name] for name in names)
    return struct.Struct(f"<I{pattern}I").unpack_from, names.index(b"time") < names.index(b"conn")


def _nanoseconds(stamp: bytes) -> int:
    return _number(stamp[:4]) * 10**9 + _number(stamp[4:8])


class Bag1(ChunkedStorage):
    def __init__(self, file: BinaryIO) -> None:
        self._read_message = _message_reader(tuple(_MESSAGE_FIELDS))
        self._topics_in: dict[int, bytes] = {}
        """From the index: for each chunk, its topics and how many messages each has there."""
        super().__init__(file)

    def _record(self, offset: int) -> tuple[dict[bytes, bytes], int, int]:
        """Its header, and its data's offset and length."""
        length = min(_number(self._read(offset, 4)), _LARGEST_HEADER)
        header = self._read(offset + 4, length + 4)
        return _fields(header[:length]), offset + length + 8, _number(header[length:])

    def _survey(self) -> list[tuple[int, int]]:
        bag = self._record(_FIRST_RECORD)[0]
        if bag.get(b"encryptor"):
            raise SourceError("it is encrypted; decrypt it with `rosbag decrypt`")
        if index_at := _number(bag.get(b"index_pos", b"")):
            _, starts = self._walk(index_at)
            if not self.is_damaged and starts and len(starts) == _number(bag.get(b"chunk_count", b"")):
                return [(start, offset) for offset, start in starts.items()]
        offsets, starts = self._walk(_FIRST_RECORD)
        if all(offset in starts for offset in offsets):
            return [(starts[offset], offset) for offset in offsets]
        self._topics_in = {}
        return self._opened(offsets)

    def _walk(self, at: int) -> tuple[list[int], dict[int, int]]:
        """The chunks from there on, and the earliest time of each chunk that the index lists."""
        offsets: list[int] = []
        starts: dict[int, int] = {}
        while at < self._size:
            header, data_at, length = self._record(at)
            kind = header.get(b"op")
            if kind is None:
                break
            if kind == _CHUNK:
                offsets.append(at)
                if not length:
                    break
            elif kind == _CONNECTION:
                self._connect(header, self._read(data_at, length))
            elif kind == _CHUNK_INFO:
                chunk_at = _number(header.get(b"chunk_pos", b""))
                starts[chunk_at] = _nanoseconds(header.get(b"start_time", b""))
                self._topics_in[chunk_at] = self._read(data_at, min(length, _LARGEST_HEADER))
            at = data_at + length
        self.is_damaged = at != self._size
        return offsets, starts

    def _connect(self, header: dict[bytes, bytes], data: bytes) -> None:
        details = _fields(data)
        name, kind = text_of(header.get(b"topic", b"")), text_of(details.get(b"type", b""))
        topic = Topic(
            name, kind.replace("/", "/msg/", 1), text_of(details.get(b"message_definition", b"")), True
        )
        self.topics.setdefault(_number(header.get(b"conn", b"")), topic)

    def _load(self, offset: int, wanted: Collection[int] | None) -> list[Message]:
        listed = self._topics_in.get(offset, b"")
        topics = () if len(listed) % _CONNECTION_COUNT.size else _CONNECTION_COUNT.iter_unpack(listed)
        if wanted is not None and listed and topics and not any(topic in wanted for (topic,) in topics):
            return []
        chunk, data_at, length = self._record(offset)
        check_chunk(length if data_at + length <= self._size else 0)
        # The chunk that was being written when the power went has no length yet.
        packed = self._read(data_at, length or LARGEST_CHUNK)
        data = self._unpack(offset, text_of(chunk.get(b"compression", b"")), packed)
        messages: list[Message] = []
        at, size, (read, is_time_first) = 0, len(data), self._read_message
        try:
            for _ in range(MOST_PENDING):
                if is_time_first:
                    header_bytes, time, seconds, rest, conn, topic, length = read(data, at)
                else:
                    header_bytes, conn, topic, time, seconds, rest, length = read(data, at)
                if header_bytes == _MESSAGE_HEADER_BYTES and conn == b"conn=" and time == b"time=":
                    start = at + _MESSAGE_HEADER_BYTES + 8
                    if start + length > size:
                        break
                    at = start + length
                    if wanted is None or topic in wanted:
                        messages.append((seconds * 10**9 + rest, topic, data[start:at]))
                else:
                    at = self._other_record(data, at, messages, wanted)
                    read, is_time_first = self._read_message
            else:
                check_pending(MOST_PENDING + 1)
        except struct.error:  # the chunk's end, or damage
            pass
        self.is_damaged |= at != _number(chunk.get(b"size", b""))
        return messages

    def _other_record(
        self, data: bytes, at: int, messages: list[Message], wanted: Collection[int] | None
    ) -> int:
        """A connection, or a message whose header is laid out otherwise than the last. Gives its end."""
        start = at + 8 + min(_LENGTH.unpack_from(data, at)[0], _LARGEST_HEADER)
        end: int = start + _LENGTH.unpack_from(data, start - 4)[0]
        header = _fields(data[at + 4 : start - 4])
        kind, topic = header.get(b"op"), _number(header.get(b"conn", b""))
        if end > len(data) or kind is None:
            raise struct.error("damage")
        if kind == _CONNECTION and wanted is None:
            self._connect(header, data[start:end])
        elif kind == _MESSAGE:
            if header.keys() == _MESSAGE_FIELDS.keys():
                self._read_message = _message_reader(tuple(header))
            if wanted is None or topic in wanted:
                messages.append((_nanoseconds(header.get(b"time", b"")), topic, data[start:end]))
        return end
