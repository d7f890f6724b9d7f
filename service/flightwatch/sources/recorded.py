"""The service's own recording of a ROS graph.

A line that names the format and its version, then gzip members of JSON lines, each `[vehicle, samples]`.
"""

import gzip
import json
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

from flightwatch.config import Config
from flightwatch.errors import SourceError
from flightwatch.sources.compression import check_growth
from flightwatch.sources.files import Progress, length_of
from flightwatch.telemetry.samples import (
    FACTS,
    MOTOR_PLACE,
    OUTPUT_ROLE,
    RECORD_TIME,
    UNHEALTHY,
    UTC,
    Batch,
    Sample,
)
from flightwatch.telemetry.streams import CUSTOM_PREFIX, STREAMS, SUBSYSTEMS

SUFFIX = ".fwrec"
MAGIC = b"flightwatch recording "
FORMAT_VERSION = 1
HEADER = b"%s%d\n" % (MAGIC, FORMAT_VERSION)

_LONGEST_LINE_BYTES = 16 << 20


def encode(batch: Batch) -> bytes:
    return json.dumps([batch.vehicle, batch.samples], separators=(",", ":"), default=float).encode() + b"\n"


def pack(lines: bytes) -> bytes:
    return gzip.compress(lines, 1, mtime=0)


def read_recorded(file: BinaryIO, config: Config, progress: Progress) -> Iterator[Batch]:
    """A file that a power cut tore is read as far as it goes."""
    size, batches = length_of(file), 0
    if (header := file.readline(len(HEADER) + 8)) != HEADER:
        version = header.removeprefix(MAGIC).strip().decode("ascii", "replace")
        raise SourceError(f"it has format {version!r}, and this flightwatch reads {FORMAT_VERSION}")
    lines = gzip.GzipFile(fileobj=file, mode="rb")
    try:
        while line := lines.readline(_LONGEST_LINE_BYTES):
            check_growth(lines.tell(), file.tell())
            vehicle, samples = json.loads(line)
            yield Batch(str(vehicle), [_checked(*sample) for sample in samples])
            batches += 1
            progress(file.tell() / size)
    except (EOFError, gzip.BadGzipFile, zlib.error, ValueError, TypeError, OverflowError, RecursionError):
        pass
    if not batches:
        raise SourceError("it is damaged, and holds no sample")


def _checked(time: Any, name: Any, values: Any) -> Sample:
    if name == OUTPUT_ROLE:
        number, role = values
        return float(time), name, (int(number), str(role))
    if name == MOTOR_PLACE:
        number, forward, right, spin = values
        return float(time), name, (int(number), float(forward), float(right), float(spin))
    if name == UNHEALTHY:
        return float(time), name, tuple(subsystem for subsystem in values if subsystem in SUBSYSTEMS)
    if name in FACTS and name not in (UTC, RECORD_TIME):
        (text,) = values
        return float(time), name, (str(text),)
    stream = STREAMS.get(name)
    width = len(stream.channels) if stream else 1
    known = stream or name in FACTS or str(name).startswith(CUSTOM_PREFIX)
    if not known or not (len(values) == width or (stream and stream.ragged and 0 < len(values) < width)):
        raise ValueError(f"not a sample of {name}")
    return float(time), name, tuple(map(float, values))
