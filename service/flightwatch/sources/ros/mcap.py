"""An MCAP file: records of a kind, a length and a body, most of them inside compressed chunks."""

import contextlib
import struct
import zlib
from collections.abc import Collection
from typing import BinaryIO

from flightwatch.sources.compression import check_chunk
from flightwatch.sources.layout import text_of
from flightwatch.sources.ros.storage import MOST_PENDING, ChunkedStorage, Message, Topic, check_pending

_MAGIC_BYTES = 8
_FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK = 2, 3, 4, 5, 6
_RECORD = struct.Struct("<BQ")
_AS_MESSAGE = struct.Struct("<BQH4xQ")  # kind, length, channel, time of recording
_DATA_OFFSET = 31
_CHUNK_HEAD = struct.Struct(
    "<Q8xQII"
)  # earliest time, size unpacked, checksum, length of the compression's name
_RUN_BYTES = 1 << 20


def _texts(body: bytes, at: int, count: int) -> list[str]:
    texts = []
    for _ in range(count):
        length = int.from_bytes(body[at : at + 4], "little")
        texts.append(text_of(body[at + 4 : at + 4 + length]))
        at += 4 + length
    return texts


class Mcap(ChunkedStorage):
    def __init__(self, file: BinaryIO) -> None:
        self._schemas: dict[bytes, tuple[str, str]] = {}
        self._runs: dict[int, int] = {}
        """Where each run of messages outside any chunk starts and ends. A run is read like a chunk."""
        super().__init__(file)

    def _survey(self) -> list[tuple[int, int]]:
        chunks: list[tuple[int, int]] = []
        at, run, has_footer = _MAGIC_BYTES, None, False
        while not has_footer and len(head := self._read(at, _DATA_OFFSET)) == _DATA_OFFSET:
            kind, length = _RECORD.unpack_from(head)
            end = at + _RECORD.size + length
            if kind == _CHUNK:
                chunks.append((int.from_bytes(head[9:17], "little"), at))
                run = None
            elif kind == _MESSAGE:
                if run is None or at - run > _RUN_BYTES:
                    run = at
                    chunks.append((_AS_MESSAGE.unpack_from(head)[3], at))
                self._runs[run] = end
            elif kind in (_SCHEMA, _CHANNEL):
                self._define(kind, self._read(at + _RECORD.size, length))
            elif kind == 0:
                break
            at, has_footer = end, kind == _FOOTER
        self.is_damaged = not has_footer
        if has_footer and self.topics:
            return [chunk for chunk in chunks if chunk[0]] or chunks
        return self._opened([offset for _, offset in chunks])

    def _define(self, kind: int, body: bytes) -> None:
        if kind == _SCHEMA:
            name, _, definition = _texts(body, 2, 3)
            self._schemas.setdefault(body[:2], (name, definition))
        elif body[2:4] in self._schemas:
            name, encoding = _texts(body, 4, 2)
            message_type, definition = self._schemas[body[2:4]]
            if "/msg/" not in message_type:
                message_type = message_type.replace("/", "/msg/", 1)
            topic = Topic(name, message_type, definition, is_ros1=encoding == "ros1")
            self.topics.setdefault(int.from_bytes(body[:2], "little"), topic)

    def _records(self, offset: int) -> bytes:
        if offset in self._runs:
            return self._read(offset, self._runs[offset] - offset)
        _, length = _RECORD.unpack(self._read(offset, _RECORD.size))
        check_chunk(length if offset + length <= self._size else 0)
        body = self._read(offset + _RECORD.size, length)
        _, size, checksum, name_length = _CHUNK_HEAD.unpack_from(body)
        name_end = _CHUNK_HEAD.size + name_length
        data = self._unpack(offset, text_of(body[_CHUNK_HEAD.size : name_end]), body[name_end + 8 :])
        self.is_damaged |= len(data) != size or (checksum != 0 and checksum != zlib.crc32(data))
        return data

    def _load(self, offset: int, wanted: Collection[int] | None) -> list[Message]:
        messages: list[Message] = []
        at, size, read = 0, 0, _AS_MESSAGE.unpack_from
        with contextlib.suppress(struct.error):
            data = self._records(offset)
            size, padded = len(data), data + bytes(_AS_MESSAGE.size)
            del data
            for _ in range(MOST_PENDING):
                kind, length, topic, time = read(padded, at)
                end = at + 9 + length
                if end > size or not kind:
                    break
                if kind == _MESSAGE:
                    if wanted is None or topic in wanted:
                        messages.append((time, topic, padded[at + _DATA_OFFSET : end]))
                elif wanted is None and kind in (_SCHEMA, _CHANNEL):
                    self._define(kind, padded[at + _RECORD.size : end])
                at = end
            else:
                check_pending(MOST_PENDING + 1)
        self.is_damaged |= at != size
        return messages
