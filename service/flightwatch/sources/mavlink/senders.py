"""Follow one autopilot for each system id among a recording's senders, however its frames are batched."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from operator import itemgetter

from flightwatch.config import Config
from flightwatch.sources.files import vehicle_name
from flightwatch.sources.mavlink.frames import Frame
from flightwatch.sources.mavlink.translate import MavlinkTranslator
from flightwatch.sources.mavlink.vehicles import is_autopilot
from flightwatch.telemetry.samples import NOTICE, RECORD_TIME, Batch

_AUTOPILOT_COMPONENT = 1
_MOST_HELD = 2000
"""Of one sender's frames. By then an autopilot has sent a heartbeat, if the recording has any."""
_MOST_UNKNOWN = 64
_CLAIMS_NEEDED = 3
"""Heartbeats of another component that claims to be the autopilot. The real one speaks within that time."""
_SENDER = itemgetter(1)


@dataclass
class _Unknown:
    frames: list[Frame] = field(default_factory=list)
    """Each with its place in `times` as its offset."""
    times: list[float] = field(default_factory=list)
    claims: int = 0


class Senders:
    def __init__(self, config: Config) -> None:
        self.translators: dict[int, MavlinkTranslator] = {}
        self._config = config
        self._decided: set[int] = set()
        self._unknown: dict[int, _Unknown] = {}
        self._rivals: list[int] = []

    def clocks(self) -> dict[str, float]:
        """The latest stamp of each vehicle that has sent one."""
        found = self.translators.items()
        return {vehicle_name(sender >> 8): t.now for sender, t in found if not math.isnan(t.now)}

    def has_vehicle(self) -> bool:
        return bool(self.translators) or any(map(self._is_likely, self._unknown))

    def take(self, frames: list[Frame], recorded_s: Callable[[int], float]) -> Iterator[Batch]:
        senders = set(map(_SENDER, frames))
        if not senders <= self._decided:
            known = []
            for frame in frames:
                if frame[1] in self._decided:
                    known.append(frame)
                else:
                    yield from self._hold(frame, recorded_s(frame[0]))
            frames = known
        for sender in sorted(senders.intersection(self.translators)):
            own = frames if len(senders) == 1 else [frame for frame in frames if frame[1] == sender]
            yield Batch(vehicle_name(sender >> 8), self.translators[sender].translate(own, recorded_s))

    def finish(self) -> Iterator[Batch]:
        for sender in sorted(self._unknown, key=lambda sender: sender & 0xFF != _AUTOPILOT_COMPONENT):
            yield from self._decide(sender, self._is_likely(sender))
        clocks = self.clocks()
        if self.translators and not clocks:
            yield Batch(vehicle_name(min(self.translators) >> 8), [(0.0, RECORD_TIME, (0.0,))])
        for sender in self._rivals:
            if (vehicle := vehicle_name(sender >> 8)) in clocks:
                text = f"Component {sender & 0xFF} is not read: system {sender >> 8} has another autopilot"
                yield Batch(vehicle, [(clocks[vehicle], NOTICE, (text,))])

    def _hold(self, frame: Frame, recorded_s: float) -> Iterator[Batch]:
        """A sender is known by its heartbeat. Its frames wait for that."""
        _, sender, name, fields = frame
        is_usual = sender & 0xFF == _AUTOPILOT_COMPONENT
        if sender not in self._unknown and len(self._unknown) >= _MOST_UNKNOWN and not is_usual:
            return
        unknown = self._unknown.setdefault(sender, _Unknown())
        unknown.frames.append((len(unknown.times), sender, name, fields))
        unknown.times.append(recorded_s)
        if name == "HEARTBEAT":
            unknown.claims += is_autopilot(fields)
            if is_usual or not is_autopilot(fields) or unknown.claims >= _CLAIMS_NEEDED:
                yield from self._decide(sender, is_autopilot(fields))
        elif len(unknown.frames) >= _MOST_HELD and self._is_likely(sender):
            yield from self._decide(sender, True)
        elif len(unknown.frames) >= _MOST_HELD:
            del self._unknown[sender]

    def _is_likely(self, sender: int) -> bool:
        return sender & 0xFF == _AUTOPILOT_COMPONENT or self._unknown[sender].claims > 0

    def _decide(self, sender: int, is_vehicle: bool) -> Iterator[Batch]:
        held = self._unknown.pop(sender)
        self._decided.add(sender)
        if is_vehicle and all(sender >> 8 != known >> 8 for known in self.translators):
            translator = self.translators[sender] = MavlinkTranslator(self._config)
            yield Batch(vehicle_name(sender >> 8), translator.translate(held.frames, held.times.__getitem__))
        elif is_vehicle and any(name != "HEARTBEAT" for _, _, name, _ in held.frames):
            self._rivals.append(sender)
