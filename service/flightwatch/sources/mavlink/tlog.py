"""A ground station's telemetry log: each MAVLink frame follows 8 bytes of Unix microseconds."""

import itertools
import math
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path

from flightwatch.config import Config
from flightwatch.errors import SourceError
from flightwatch.sources.files import Progress, read_chunks, vehicle_name
from flightwatch.sources.mavlink.frames import TLOG_STAMP_BYTES, Frame, FrameDecoder
from flightwatch.sources.mavlink.translate import MavlinkTranslator, wanted_fields
from flightwatch.sources.mavlink.vehicles import is_autopilot
from flightwatch.telemetry.samples import RECORD_TIME, Batch

_AUTOPILOT_COMPONENT = 1
_LONGEST_PRELUDE_US = 24 * 3600 * 10**6


def read_tlog(path: Path, config: Config, progress: Progress) -> Iterator[Batch]:
    reader = TlogReader(config)
    for chunk in read_chunks(path, progress):
        yield from reader.feed(chunk, last=not chunk)
    if not reader.translators:
        raise SourceError("it holds MAVLink, but nothing from an autopilot")
    if not reader.clocks():
        yield Batch(vehicle_name(min(reader.translators) >> 8), [(0.0, RECORD_TIME, (0.0,))])


class TlogReader:
    """Follows one autopilot for each system id."""

    def __init__(self, config: Config, start_us: int | None = None) -> None:
        """Reported times count from `start_us`, by default the first record's stamp."""
        self.translators: dict[int, MavlinkTranslator] = {}
        self._config = config
        self._decoder = FrameDecoder(wanted_fields(config), prefix=TLOG_STAMP_BYTES)
        self._start_us = start_us
        self._first_bytes_us: int | None = None
        self._others: set[int] = set()

    def clocks(self) -> dict[str, float]:
        """The latest stamp of each vehicle that has sent one."""
        found = self.translators.items()
        return {vehicle_name(sender >> 8): t.now for sender, t in found if not math.isnan(t.now)}

    def feed(self, data: bytes, *, last: bool) -> Iterator[Batch]:
        frames = self._decoder.decode(data, last=last)
        if self._start_us is None:
            self._find_start(data, frames)
        senders = set(map(itemgetter(1), frames))
        if not senders <= self._others.union(self.translators):
            self._meet(frames)
        for sender in sorted(senders.intersection(self.translators)):
            own = frames if len(senders) == 1 else [frame for frame in frames if frame[1] == sender]
            yield Batch(vehicle_name(sender >> 8), self.translators[sender].translate(own, self._recorded_s))

    def _find_start(self, data: bytes, frames: list[Frame]) -> None:
        """The file's first bytes, unless they are junk."""
        if self._first_bytes_us is None:
            self._first_bytes_us = int.from_bytes(data[:TLOG_STAMP_BYTES], "big")
        if frames:
            first_us = self._stamp_us(frames[0][0])
            is_sound = abs(first_us - self._first_bytes_us) < _LONGEST_PRELUDE_US
            self._start_us = self._first_bytes_us if is_sound else first_us

    def _meet(self, frames: list[Frame]) -> None:
        """A sender is known by its heartbeat. Until then, an autopilot's usual component id will do."""
        heartbeats = (
            (sender, is_autopilot(fields)) for _, sender, name, fields in frames if name == "HEARTBEAT"
        )
        presumed = ((sender, True) for _, sender, _, _ in frames if sender & 0xFF == _AUTOPILOT_COMPONENT)
        verdicts = sorted(
            itertools.chain(heartbeats, presumed), key=lambda v: v[0] & 0xFF != _AUTOPILOT_COMPONENT
        )
        for sender, is_vehicle in verdicts:
            if sender in self._others or sender in self.translators:
                continue
            if is_vehicle and all(sender >> 8 != known >> 8 for known in self.translators):
                self.translators[sender] = MavlinkTranslator(self._config)
            else:
                self._others.add(sender)

    def _stamp_us(self, at: int) -> int:
        return int.from_bytes(self._decoder.buffer[at - TLOG_STAMP_BYTES : at], "big")

    def _recorded_s(self, at: int) -> float:
        return (self._stamp_us(at) - (self._start_us or 0)) * 1e-6
