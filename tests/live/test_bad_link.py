"""A link that loses, repeats, reorders, bunches and garbles frames must raise no alarm of its own."""

import gc
import random
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flightwatch.bundle import load_bundle
from flightwatch.config import Config
from flightwatch.evaluation.labels import read_labels
from flightwatch.live.mavlink.link import MavlinkLink
from flightwatch.live.mavlink.sequence import LossCounter
from flightwatch.live.mavlink.steward import LinkOptions
from flightwatch.live.runner import Runner
from flightwatch.outputs.board import Board
from flightwatch.outputs.statustext import Announcer
from tests.live.autopilot import FAULT_S, tlog_records
from tests.live.rig import Pipe
from tests.live.sender import frames_between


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
        self.pipe, self.board, self.alarms = Pipe(), Board(None, "test"), {}
        self.link = MavlinkLink(self.pipe, Config(), LinkOptions(passive=True))
        self.link.wait = lambda pause_s: None
        self._runner = Runner(
            self.link, self.board, load_bundle(), Config(), announcer=Announcer(), on_events=self._note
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


@pytest.mark.parametrize("fault", [lose, duplicate, reorder, drop_out, garble, everything])
def test_a_bad_link_neither_raises_an_alarm_nor_hides_the_real_one(fault):
    chance, watcher = random.Random(1), Watcher()
    assert watcher.receive(fault(frames_between(0, FAULT_S), chance), chance) == []
    assert "thrust" in watcher.receive(fault(frames_between(FAULT_S, FAULT_S + 8), chance), chance)[0]


def test_a_hundred_times_the_rate():
    chance, watcher = random.Random(1), Watcher()
    frames = [frame for frame in frames_between(60, 80) for _ in range(100)]
    assert watcher.receive(frames, chance) == []
    assert watcher.link.stats().messages == len(frames) and watcher.board.status.airborne


def test_nothing_grows():
    chance, watcher, blocks = random.Random(1), Watcher(), []
    for _ in range(5):
        watcher.receive(everything(frames_between(0, FAULT_S), chance), chance)
        gc.collect()
        blocks.append(sys.getallocatedblocks())
    assert blocks[-1] - blocks[1] < 3000  # 90,000 frames later


def test_healthy_shared_flights_stay_silent(data):
    healthy = [label.path for label in read_labels(data / "sitl" / "labels.csv") if label.fault == "none"]
    chance = random.Random(1)
    for path in healthy[:: len(healthy) // 6]:
        frames = [frame for _, frame in tlog_records.__wrapped__(path)]
        assert Watcher().receive(everything(frames, chance), chance) == [], path


@given(st.randoms(use_true_random=True), st.integers(0, 255))
def test_loss_is_counted_exactly_despite_repeats_and_small_reorderings(chance, first):
    kept = [0, *(n for n in range(1, 999) if chance.random() > 0.2), 999]
    arrivals = [0, *sorted(duplicate(kept[1:], chance), key=lambda n: n + chance.uniform(0, 20))]
    counter = LossCounter()
    counter.count((first + n) % 256 for n in arrivals)
    assert counter.lost == 1000 - len(kept)
