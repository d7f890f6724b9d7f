"""What the readers of files share."""

from collections.abc import Callable, Iterator
from typing import BinaryIO

Progress = Callable[[float], None]
"""Takes the fraction done."""

_CHUNK_BYTES = 1 << 14
"""Few enough that the samples made of one chunk are still in the CPU's cache when they are scored."""


def length_of(file: BinaryIO) -> int:
    """At least 1, since it divides."""
    position, length = file.tell(), file.seek(0, 2)
    file.seek(position)
    return max(length, 1)


def read_chunks(file: BinaryIO, progress: Progress) -> Iterator[bytes]:
    """The rest of the file, in pieces. The last piece is empty."""
    length = length_of(file)
    while chunk := file.read(_CHUNK_BYTES):
        yield chunk
        progress(file.tell() / length)
    yield b""


def vehicle_name(system_id: object) -> str:
    """The same in a vehicle's tlogs as in its own logs."""
    known = isinstance(system_id, int | float) and 0 <= system_id < 2**32
    return f"mav{system_id if known else 1:.0f}"
