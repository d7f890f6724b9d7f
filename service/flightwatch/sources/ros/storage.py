"""What the three kinds of bag file share.

The files are walked here, not by rosbags. Its readers need an index, which a power cut leaves out; put no
bound on what a chunk unpacks to; and take longer to find a message than all of a tlog's reading does.
"""

import math
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from operator import itemgetter
from typing import BinaryIO

from flightwatch.sources.compression import LARGEST_CHUNK, TooLarge, check_chunk, check_growth, decompress
from flightwatch.sources.files import Progress

Message = tuple[int, int, bytes]
"""(when it was recorded in nanoseconds, its topic's id, its bytes)."""

MESSAGES_AT_ONCE = 512
MOST_PENDING = 400_000
"""Messages in memory, of one chunk or of chunks that overlap in time."""
_TIME = itemgetter(0)


@dataclass(frozen=True)
class Topic:
    name: str
    type: str
    definition: str
    """Empty where the bag holds none."""
    is_ros1: bool = False


class Storage(ABC):
    def __init__(self) -> None:
        self.topics: dict[int, Topic] = {}
        self.start_ns = 0
        self.is_damaged = False
        """Whether a part was cut off or could not be read."""

    @abstractmethod
    def messages(self, wanted: Collection[int], progress: Progress) -> Iterator[list[Message]]:
        """A few hundred at a time, in the order they were recorded."""


class ChunkedStorage(Storage):
    def __init__(self, file: BinaryIO) -> None:
        super().__init__()
        self._file = file
        self._size = file.seek(0, 2)
        self._unpacked: set[int] = set()
        self._unpacked_bytes = self._packed_bytes = 0
        self._chunks = sorted(self._survey())
        self.start_ns = self._chunks[0][0] if self._chunks else 0

    @abstractmethod
    def _survey(self) -> list[tuple[int, int]]:
        """Finds the topics, and each chunk's earliest time and offset."""

    @abstractmethod
    def _load(self, offset: int, wanted: Collection[int] | None) -> list[Message]:
        """A chunk's messages. With no `wanted`, all of them, and the topics that it defines are noted."""

    def _read(self, offset: int, length: int) -> bytes:
        """At most a chunk's limit, since a damaged length may be anything."""
        self._file.seek(min(offset, self._size))
        return self._file.read(max(min(length, self._size - offset, LARGEST_CHUNK), 0))

    def _unpack(self, offset: int, method: str, data: bytes) -> bytes:
        """The content of the chunk at `offset`. It counts once toward the bound, however often read."""
        plain = decompress(method, data)
        if plain is not data and offset not in self._unpacked:
            self._unpacked.add(offset)
            self._unpacked_bytes += len(plain)
            self._packed_bytes += len(data)
            check_growth(self._unpacked_bytes, self._packed_bytes)
        return plain

    def _opened(self, offsets: list[int]) -> list[tuple[int, int]]:
        """The survey of a file that has lost its index."""
        loaded = ((self._load(offset, None), offset) for offset in offsets)
        return [(min(map(_TIME, messages)), offset) for messages, offset in loaded if messages]

    def messages(self, wanted: Collection[int], progress: Progress) -> Iterator[list[Message]]:
        """Chunks overlap in time where a tool wrote one topic after another."""
        pending: list[Message] = []
        for number, (_, offset) in enumerate(self._chunks, 1):
            pending += self._load(offset, wanted)
            pending.sort(key=_TIME)
            next_start = self._chunks[number][0] if number < len(self._chunks) else math.inf
            ready = bisect_right(pending, next_start, key=_TIME)
            for start in range(0, ready, MESSAGES_AT_ONCE):
                yield pending[start : min(start + MESSAGES_AT_ONCE, ready)]
            del pending[:ready]
            check_pending(len(pending))
            check_chunk(sum([len(data) for _, _, data in pending]))
            progress(number / len(self._chunks))


def check_pending(count: int) -> None:
    if count > MOST_PENDING:
        raise TooLarge(
            f"over {MOST_PENDING} of its messages, the limit, are in one chunk or out of order;"
            " write the bag again with `rosbag filter` or `ros2 bag convert`"
        )
