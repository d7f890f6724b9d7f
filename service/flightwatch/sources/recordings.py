"""Find recordings, and open one of any format. The format is told from the content, never from the name."""

import importlib
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from flightwatch.config import Config, CustomField, Origin
from flightwatch.errors import SourceError
from flightwatch.sources.files import Progress, bag_parts
from flightwatch.sources.mavlink.frames import holds_tlog_records
from flightwatch.telemetry.samples import NOTICE, Batch

_HEAD_BYTES = 1 << 16
_USUAL_SUFFIXES = (".tlog", ".ulg", ".bin", ".bag", ".db3", ".mcap", ".fwrec")


@dataclass(frozen=True)
class Format:
    name: str
    matches: Callable[[bytes], object]
    """Takes the start of a file."""
    reader: str
    """`module:function`, imported only when needed: start-up time counts."""
    origin: Origin | None = None
    """Under which name the config file gives its custom fields."""


def _starts(pattern: bytes) -> Callable[[bytes], object]:
    return lambda head: re.match(pattern, head, re.DOTALL)


def _is_table(head: bytes) -> bool:
    from flightwatch.sources.table.header import has_time_column

    return has_time_column(head)


_ROS2_BAG = Format(
    "ROS 2 bag",
    _starts(rb"\x89MCAP0\r\n|SQLite format 3\0.*CREATE TABLE topics|\x28\xb5\x2f\xfd"),
    "ros.bags:read_bag",
    "ros",
)
_FORMATS = (
    Format("ULog", _starts(rb"ULog\x01\x12\x35"), "px4.ulog:read_ulog", "ulog"),
    Format("ROS 1 bag", _starts(rb"#ROSBAG V2\.0\n"), "ros.bags:read_bag", "ros"),
    _ROS2_BAG,
    Format("flightwatch recording", _starts(rb"flightwatch recording "), "recorded:read_recorded"),
    Format("DataFlash", _starts(rb"\xa3\x95\x80"), "dataflash.binary:read_binary_dataflash", "dataflash"),
    Format("tlog", holds_tlog_records, "mavlink.tlog:read_tlog", "mavlink"),
    Format(
        "DataFlash",
        _starts(rb".*?\xa3\x95\x80.{86}\xa3\x95\x80"),
        "dataflash.binary:read_binary_dataflash",
        "dataflash",
    ),
    Format(
        "DataFlash text",
        _starts(rb".{0,4096}?\bFMT, ?\d+, ?\d+, ?\w+,"),
        "dataflash.text:read_text_dataflash",
        "dataflash",
    ),
    Format("CSV", _is_table, "table.reader:read_csv"),
)


def find_recordings(paths: Iterable[Path]) -> list[Path]:
    """Each file as it is given, and every recording in each folder. A ROS 2 bag's folder is one recording."""
    found = []
    for path in paths:
        inside = list(_search(path, set())) if os.path.isdir(path) else []  # noqa: PTH112 (it never raises)
        found += inside or [path]  # reading an empty folder reports it, and the others go on
    return found


def _search(folder: Path, visited: set[Path]) -> Iterator[Path]:
    if folder.resolve() in visited:
        return
    visited.add(folder.resolve())
    try:
        entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
        parts = bag_parts(folder)
    except OSError:
        yield folder
        return
    if parts:
        yield folder
    for entry in entries:
        if entry.is_dir():
            yield from _search(entry, visited)
        elif entry not in parts and _is_meant_as_recording(entry):
            yield entry


def _is_meant_as_recording(path: Path) -> bool:
    """A file with a log's suffix counts even if it cannot be read, so that the user hears of it."""
    try:
        return path.suffix.lower() in _USUAL_SUFFIXES or bool(format_of(path))
    except SourceError:
        return False


def format_of(path: Path) -> Format:
    try:
        if path.is_dir():
            if bag_parts(path):
                return _ROS2_BAG
            if find_recordings([path]) != [path]:
                raise SourceError(f"{path}: it is a folder; name one recording in it")
            raise SourceError(f"{path}: this folder holds no recording")
        if path.exists() and not path.is_file():
            raise SourceError(f"{path}: it is not a regular file")
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
    except OSError as error:
        raise SourceError(f"{path}: {error.strerror}") from error
    if not head:
        raise SourceError(f"{path}: the file is empty")
    for candidate in _FORMATS:
        if candidate.matches(head):
            return candidate
    if head.startswith((b"\x1f\x8b", b"PK\x03\x04", b"\xfd7zXZ", b"BZh")):
        raise SourceError(f"{path}: it is a compressed archive or a workbook; unpack it, or save it as CSV")
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise SourceError(f"{path}: it is UTF-16 text; save it as UTF-8")
    raise SourceError(
        f"{path}: it is not a tlog, ULog, DataFlash log, ROS bag, or CSV file with a time column"
    )


def read_recording(path: Path, config: Config, progress: Progress | None = None) -> Iterator[Batch]:
    """Gives at least one sample, or raises a SourceError that starts with the path."""
    found = format_of(path)
    module, function = found.reader.split(":")
    read = getattr(importlib.import_module(f"flightwatch.sources.{module}"), function)
    expected = [field for field in config.custom_fields if field.origin == found.origin]
    try:
        yield from _noting_absent(expected, read(path, config, progress or (lambda fraction: None)))
    except OSError as error:
        raise SourceError(f"{path}: {error.strerror or error}") from error
    except SourceError as error:
        raise SourceError(f"{path}: {error}") from error


def _noting_absent(expected: list[CustomField], batches: Iterable[Batch]) -> Iterator[Batch]:
    """A slip in the config file must not pass for a channel that is watched and well."""
    last = None
    for batch in batches:
        if expected and batch.samples:
            last, names = batch, {name for _, name, _ in batch.samples}
            expected = [field for field in expected if field.stream not in names]
        yield batch
    if last and expected:
        texts = (f"{f.stream} is not read: the recording has no {f.message}.{f.path}" for f in expected)
        yield Batch(last.vehicle, [(last.samples[-1][0], NOTICE, (text,)) for text in texts])
