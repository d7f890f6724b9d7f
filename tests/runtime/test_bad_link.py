"""A link that loses, repeats, reorders, bunches and garbles frames must raise no alarm of its own."""

import gc
import random
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flightwatch.evaluation.labels import read_labels
from flightwatch.runtime.mavlink.sequence import LossCounter
from tests.runtime.autopilot import FAULT_S, tlog_records
from tests.runtime.bad_link import Watcher, drop_out, duplicate, everything, garble, lose, reorder
from tests.runtime.sender import frames_between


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
    watcher.board.publish = lambda events: None  # with no disk it keeps evidence, up to a limit of its own
    for _ in range(5):
        frames = frames_between(0, FAULT_S)
        for fault in (drop_out, lose, duplicate, reorder):  # garbled headers fill a cache, up to its limit
            frames = fault(frames, chance)
        watcher.receive(frames, chance)
        watcher.link.take_records()
        gc.collect()
        blocks.append(sys.getallocatedblocks())
    assert blocks[-1] - blocks[1] < 3000  # 90,000 frames later


def test_healthy_shared_flights_stay_silent(data):
    healthy = [label.path for label in read_labels(data / "sitl" / "labels.csv") if label.fault == "none"]
    chance = random.Random(1)
    for path in healthy[:: len(healthy) // 6]:
        frames = [frame for _, frame in tlog_records.__wrapped__(path)]
        assert Watcher().receive(everything(frames, chance), chance) == [], path


@pytest.mark.parametrize("flight", ["003", "008", "009", "047"])
def test_a_plane_in_hard_manoeuvres_stays_silent_when_samples_are_lost(data, flight):
    frames = [frame for _, frame in tlog_records.__wrapped__(data / f"sitl/plane/flight_{flight}.tlog")]
    chance = random.Random(0)
    for fault in (lose, lose, lose, everything, everything):
        assert Watcher().receive(fault(frames, chance), chance) == []


@given(st.randoms(use_true_random=True), st.integers(0, 255))
def test_loss_is_counted_exactly_despite_repeats_and_small_reorderings(chance, first):
    kept = [0, *(n for n in range(1, 999) if chance.random() > 0.2), 999]
    arrivals = [0, *sorted(duplicate(kept[1:], chance), key=lambda n: n + chance.uniform(0, 20))]
    counter = LossCounter()
    counter.count((first + n) % 256 for n in arrivals)
    assert counter.lost == 1000 - len(kept)
