"""What the three kinds of bag file share.

rosbags decodes the messages. Its readers need an index, which a power cut leaves out and which for ROS 1
takes memory for every message, so the files themselves are walked here.
"""

import bz2
import math
import sys
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, BinaryIO

import lz4.frame  # type: ignore[import-untyped]

from flightwatch.errors import SourceError
from flightwatch.sources.files import Progress

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = [
    "LARGEST_CHUNK",
    "ZSTD_MAGIC",
    "ChunkedStorage",
    "Message",
    "Storage",
    "Topic",
    "decompress",
    "zstd",
]

Message = tuple[int, int, bytes]
"""(when it was recorded in nanoseconds, its topic's id, its bytes)."""

LARGEST_CHUNK = 128 << 20
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"

_DECOMPRESSORS: dict[str, Any] = {
    "bz2": bz2.BZ2Decompressor,
    "lz4": lz4.frame.LZ4FrameDecompressor,
    "zstd": zstd.ZstdDecompressor,
}
_STEP_BYTES = 1 << 20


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
    def messages(self, wanted: Collection[int], progress: Progress) -> Iterator[Message]:
        """In the order they were recorded."""


class ChunkedStorage(Storage):
    def __init__(self, file: BinaryIO) -> None:
        super().__init__()
        self._file = file
        self._size = file.seek(0, 2)
        self._chunks = sorted(self._survey())
        self.start_ns = self._chunks[0][0] if self._chunks else 0

    @abstractmethod
    def _survey(self) -> list[tuple[int, int]]:
        """Finds the topics, and each chunk's earliest time and offset."""

    @abstractmethod
    def _load(self, offset: int, wanted: Collection[int] | None) -> list[Message]:
        """A chunk's messages. With no `wanted`, all of them, and the topics that it defines are noted."""

    def _read(self, offset: int, length: int) -> bytes:
        self._file.seek(min(offset, self._size))
        return self._file.read(max(min(length, self._size - offset, LARGEST_CHUNK), 0))

    def _opened(self, offsets: list[int]) -> list[tuple[int, int]]:
        """The survey of a file that has lost its index."""
        loaded = ((self._load(offset, None), offset) for offset in offsets)
        return [(min(messages)[0], offset) for messages, offset in loaded if messages]

    def messages(self, wanted: Collection[int], progress: Progress) -> Iterator[Message]:
        """Chunks overlap in time where a tool wrote one topic after another."""
        pending: list[Message] = []
        for number, (_, offset) in enumerate(self._chunks, 1):
            pending += self._load(offset, wanted)
            pending.sort(key=itemgetter(0))
            next_start = self._chunks[number][0] if number < len(self._chunks) else math.inf
            ready = bisect_right(pending, next_start, key=itemgetter(0))
            yield from pending[:ready]
            del pending[:ready]
            progress(number / len(self._chunks))


def decompress(method: str, data: bytes) -> bytes:
    """As much as can be had of data that may be cut or damaged."""
    if method in ("", "none"):
        return data
    if method not in _DECOMPRESSORS:
        raise SourceError(f"its compression, {method[:20]!r}, is not supported")
    decompressor, pieces = _DECOMPRESSORS[method](), [b""]
    try:
        while not decompressor.eof and len(pieces) * _STEP_BYTES <= LARGEST_CHUNK:
            pieces.append(decompressor.decompress(data, _STEP_BYTES))
            data = b""
            if not pieces[-1]:
                break
    except (OSError, RuntimeError, zstd.ZstdError):
        pass
    return b"".join(pieces)
