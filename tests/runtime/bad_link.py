"""What a bad link does to frames, and the service's loop behind such a link."""

from flightwatch.config import Config
from flightwatch.http.state import ServiceState
from flightwatch.inference.bundle import load_bundle
from flightwatch.runtime.mavlink.link import MavlinkLink
from flightwatch.runtime.mavlink.policy import LinkOptions
from flightwatch.runtime.notifier import PilotNotifier
from flightwatch.runtime.runner import Runner
from tests.runtime.rig import Pipe


def lose(frames, chance):
    return [frame for frame in frames if chance.random() >= 0.2]


def duplicate(frames, chance):
    return [frame for frame in frames for _ in range(1 + (chance.random() < 0.1))]


def reorder(frames, chance):
    """A tenth of them come up to 0.2 s late."""
    places = [index + (chance.random() < 0.1) * chance.uniform(0, 50) for index in range(len(frames))]
    return [frame for _, frame in sorted(zip(places, frames, strict=True))]


def drop_out(frames, chance):
    """Outages of up to 3 s, about every 20 s."""
    kept, at = [], 0
    while at < len(frames):
        length = chance.randrange(2500, 7500)
        kept, at = kept + frames[at : at + length], at + length + chance.randrange(50, 750)
    return kept


def garble(frames, chance):
    def flip(frame):
        at = chance.randrange(len(frame))
        return frame[:at] + bytes([frame[at] ^ 1 << chance.randrange(8)]) + frame[at + 1 :]

    return [flip(frame) if chance.random() < 0.05 else frame for frame in frames]


def everything(frames, chance):
    for fault in (drop_out, lose, duplicate, reorder, garble):
        frames = fault(frames, chance)
    return frames


class Watcher:
    def __init__(self):
        self.pipe, self.board, self.alarms = Pipe(), ServiceState(None, "test"), {}
        self.link = MavlinkLink(self.pipe, Config(), LinkOptions(passive=True))
        self.link.wait = lambda pause_s: None
        self._runner = Runner(
            self.link, self.board, load_bundle(), Config(), notifier=PilotNotifier(), on_events=self._note
        )

    def receive(self, frames, chance):
        """In bursts of any size, cut anywhere."""
        data, at = b"".join(frames), 0
        while at < len(data):
            size = chance.choice((7, 500, 4096, 40_000))
            self.pipe.incoming.append(data[at : at + size])
            at += size
            for _ in range(size // 4096 + 1):
                self._runner.step()
        assert not self.board.problems.keys() & {"engine_restarted", "behind"}
        return [alarm.message for alarm in self.alarms.values()]

    def _note(self, events):
        self.alarms |= {event.alert.id: event.alert for event in events if event.alert.is_alarm}
