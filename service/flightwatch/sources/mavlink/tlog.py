"""A ground station's telemetry log: each MAVLink frame follows 8 bytes of Unix microseconds."""

from collections.abc import Iterator
from typing import BinaryIO

from flightwatch.config import Config
from flightwatch.errors import SourceError
from flightwatch.sources.files import Progress, read_chunks
from flightwatch.sources.mavlink.frames import TLOG_STAMP_BYTES, FrameDecoder
from flightwatch.sources.mavlink.senders import Senders
from flightwatch.sources.mavlink.translate import wanted_fields
from flightwatch.telemetry.samples import Batch

_LONGEST_PRELUDE_US = 24 * 3600 * 10**6


def read_tlog(file: BinaryIO, config: Config, progress: Progress) -> Iterator[Batch]:
    decoder, senders = FrameDecoder(wanted_fields(config), prefix=TLOG_STAMP_BYTES), Senders(config)
    start_us, has_start = int.from_bytes(file.read(TLOG_STAMP_BYTES), "big"), False
    file.seek(0)

    def stamp_us(at: int) -> int:
        return int.from_bytes(decoder.buffer[at - TLOG_STAMP_BYTES : at], "big")

    def recorded_s(at: int) -> float:
        return (stamp_us(at) - start_us) * 1e-6

    for chunk in read_chunks(file, progress):
        frames = decoder.decode(chunk, last=not chunk)
        if frames and not has_start:  # times count from the file's first bytes, unless they are junk
            has_start, first_us = True, stamp_us(frames[0][0])
            start_us = start_us if abs(first_us - start_us) < _LONGEST_PRELUDE_US else first_us
        yield from senders.take(frames, recorded_s)
    yield from senders.finish()
    if not senders.translators:
        raise SourceError("it holds MAVLink, but nothing from an autopilot")
