"""What the readers of files share."""

from collections.abc import Callable, Iterator
from pathlib import Path

Progress = Callable[[float], None]
"""Takes the fraction done."""

_CHUNK_BYTES = 1 << 14
"""Few enough that the samples made of one chunk are still in the CPU's cache when they are scored."""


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


def bag_parts(folder: Path) -> list[Path]:
    """The files of a ROS 2 bag in the order they were written, or none if the folder is not a bag."""
    metadata = folder / "metadata.yaml"
    if not metadata.is_file():
        return []
    listed = metadata.read_text(errors="replace")
    parts = [
        entry
        for entry in folder.iterdir()
        if entry.suffix in (".db3", ".mcap", ".zstd") and entry.name in listed
    ]
    return sorted(parts, key=lambda part: listed.index(part.name))
