"""Faults injected into a flight's own samples and replayed, so that the residuals answer as in flight."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from flightwatch.config import Config
from flightwatch.inference.autoencoder import MIN_FILLED
from flightwatch.inference.layout import RESIDUAL_PREFIX
from flightwatch.telemetry.samples import Batch
from flightwatch.telemetry.streams import STREAMS
from flightwatch_training.data.flights import Recorded, record
from flightwatch_training.data.injection import inject, unit_of
from flightwatch_training.train.autoencoder.corruption import draw_lasting_fault, noticeable_from
from flightwatch_training.train.autoencoder.lessons import FAULTY, SUSPECTS, UNKNOWN, Lesson
from flightwatch_training.train.autoencoder.stretches import Stretch
from flightwatch_training.train.wtdan.signals import is_usable

FIRST_ONSET_S = 10.0
LASTS_S = (2.0, 25.0)
MEAN_PAUSE_S = 24.0
"""Between a sensor's faults, divided by its number of axes. It has one fault at a time."""
AGES_SHOWN = (1, 2, 3, 4, 6, 8, 11, 15, 20, 27, 35, 45, 57, 70, 85, 100, 125, 150, 190, 240)
"""In columns: how long after an onset a window may end."""

Table = NDArray[np.float64]


@dataclass(frozen=True)
class _Spell:
    channel: str
    first_s: float
    stop_s: float


def rehearse(flight: Recorded, batches: Sequence[Batch], seed: int) -> list[Lesson]:
    """`batches` are those that `flight` was recorded from."""
    stretches = flight.healthy_stretches
    if not stretches:
        return []
    rng = np.random.default_rng([seed, zlib.crc32(stretches[0].times_s.tobytes())])
    tables = {name: table.copy() for name, table in flight.readings.items()}
    spells = [
        spell
        for stretch in stretches
        for name, table in tables.items()
        for spell in _damage(table, STREAMS[name].channels, stretch, rng)
    ]
    (damaged,) = record(_substitute(batches, tables, stretches[-1].times_s[-1]), Config(), {})
    replayed = {stretch.times_s[0]: stretch for stretch in damaged.stretches}
    return [
        _lesson(again[: len(clean)], clean, spells)
        for clean in stretches
        if (again := replayed.get(clean.times_s[0])) is not None
    ]


def _damage(
    table: Table, channels: Sequence[str], stretch: Stretch, rng: np.random.Generator
) -> Iterator[_Spell]:
    """One fault after another in one sensor, in place. The table's first column is time."""
    places = np.flatnonzero((stretch.times_s[0] <= table[:, 0]) & (table[:, 0] <= stretch.times_s[-1]))
    times_s = table[places, 0]
    units = {axis: unit_of(signal) for axis, signal in enumerate(table[places, 1:].T) if is_usable(signal)}
    rate_hz = len(places) / (stretch.times_s[-1] - stretch.times_s[0])
    start = round(FIRST_ONSET_S * rate_hz)
    while (
        units
        and (start := start + int(rng.exponential(MEAN_PAUSE_S / len(units)) * rate_hz)) < len(places) - 2
    ):
        axis = int(rng.choice(list(units)))
        rest = min(len(places) - 1 - start, 2 + int(rng.uniform(*LASTS_S) * rate_hz))
        fault = draw_lasting_fault(start, rest, rate_hz, rng)
        table[places, 1 + axis] = inject(table[places, 1 + axis], fault, units[axis])
        start += fault.length
        yield _Spell(channels[axis], times_s[min(noticeable_from(fault), start - 1)], times_s[start])
        start += round(3 * rate_hz)


def _substitute(batches: Sequence[Batch], tables: dict[str, Table], until_s: float) -> Iterator[Batch]:
    rows = {name: iter(table.tolist()) for name, table in tables.items()}
    for batch in batches:
        samples, time_s = list(batch.samples), -np.inf
        for place, (time, name, _) in enumerate(samples):
            if name in rows:
                time_s, *values = next(rows[name])
                samples[place] = time, name, tuple(values)
        yield Batch(batch.vehicle, samples)
        if time_s > until_s + 1:
            return


def _lesson(stretch: Stretch, clean: Stretch, spells: Sequence[_Spell]) -> Lesson:
    values, truth = stretch.values.copy(), np.zeros(stretch.values.shape, np.int8)
    for row, name in enumerate(stretch.channels):
        if name in clean.channels:
            values[row] = clean.values[clean.channels.index(name), : len(stretch)]
        if name.startswith((RESIDUAL_PREFIX, *SUSPECTS["propulsion"])):
            truth[row] = UNKNOWN  # a broken sensor upsets the residuals that rest on it, and rightly
    ends = []
    for spell in spells:
        first, stop = np.searchsorted(stretch.times_s, [spell.first_s, spell.stop_s])
        if spell.channel in stretch.channels and first < len(stretch) and spell.stop_s > stretch.times_s[0]:
            truth[stretch.channels.index(spell.channel), first : max(stop, first + 1)] = FAULTY
            ends += [end for age in AGES_SHOWN if MIN_FILLED <= (end := int(first) + age) <= len(stretch)]
    return Lesson("rehearsed", stretch, values, truth, ends)
