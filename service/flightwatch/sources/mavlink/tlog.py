"""A ground station's telemetry log: each MAVLink frame follows 8 bytes of Unix microseconds."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path

from pymavlink.dialects.v20 import ardupilotmega as dialect

from flightwatch.errors import SourceError
from flightwatch.sources.mavlink.frames import FrameDecoder
from flightwatch.sources.mavlink.translate import WANTED, MavlinkTranslator
from flightwatch.telemetry.samples import RECORD_TIME, Batch, Sample

_STAMP_BYTES = 8
_CHUNK_BYTES = 1 << 16
_FRAMES_PER_STAMP = 16


def read_tlog(path: Path, progress: Callable[[float], None] | None = None) -> Iterator[Batch]:
    decoder = FrameDecoder(WANTED, prefix=_STAMP_BYTES)
    translator = MavlinkTranslator()
    autopilot, start, offset = 0x0101, None, math.inf
    size = path.stat().st_size
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            frames = decoder.decode(chunk, last=file.tell() >= size)
            if start is None:
                start = int.from_bytes(chunk[:_STAMP_BYTES], "big")
                for _, sender, name, fields in frames:
                    if name == "HEARTBEAT" and fields[2] != dialect.MAV_AUTOPILOT_INVALID:
                        autopilot = sender
                        break
            frames = [frame for frame in frames if frame[1] == autopilot]
            samples: list[Sample] = []
            for first in range(0, len(frames), _FRAMES_PER_STAMP):
                group = frames[first : first + _FRAMES_PER_STAMP]
                translated = translator.translate(group)
                at = group[-1][0]
                recorded = (int.from_bytes(decoder.buffer[at - _STAMP_BYTES : at], "big") - start) * 1e-6
                if translated and abs(recorded - translator.now - offset) > 0.02:
                    offset = recorded - translator.now
                    samples.append((translated[0][0], RECORD_TIME, (translated[0][0] + offset,)))
                samples += translated
            yield Batch(f"mav{autopilot >> 8}", samples)
            if progress:
                progress(file.tell() / size)
    if not decoder.frames:
        raise SourceError(f"{path} holds no MAVLink frame")
