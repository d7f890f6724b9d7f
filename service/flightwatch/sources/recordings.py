"""Open a recording of any format."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from flightwatch.config import Config
from flightwatch.sources.mavlink.tlog import read_tlog
from flightwatch.telemetry.samples import Batch


def find_recordings(paths: Iterable[Path]) -> list[Path]:
    return [found for path in paths for found in (sorted(path.rglob("*.tlog")) if path.is_dir() else [path])]


def read_recording(
    path: Path, config: Config, progress: Callable[[float], None] | None = None
) -> Iterator[Batch]:
    return read_tlog(path, progress)
