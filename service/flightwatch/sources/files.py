"""What the readers of files share."""

from collections.abc import Callable, Iterator
from pathlib import Path

Progress = Callable[[float], None]
"""Takes the fraction done."""

NOTICE = "notice"

_CHUNK_BYTES = 1 << 16


def read_chunks(path: Path, progress: Progress, start: int = 0) -> Iterator[bytes]:
    """The file from `start` on, in pieces. The last piece is empty."""
    size = path.stat().st_size
    with path.open("rb") as file:
        file.seek(start)
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk
            progress(file.tell() / max(size, 1))
    yield b""


def vehicle_name(system_id: object) -> str:
    """The same in a vehicle's tlogs as in its own logs."""
    known = isinstance(system_id, int | float) and 0 <= system_id < 2**32
    return f"mav{system_id if known else 1:.0f}"
