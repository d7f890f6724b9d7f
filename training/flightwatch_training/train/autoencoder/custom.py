"""Faults drawn into a user's own channels, and made-up channels for the shipped network to learn from."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from flightwatch.inference.autoencoder import MIN_FILLED
from flightwatch.inference.rows import GAIN, Row, custom_rows
from flightwatch.telemetry.streams import CUSTOM_PREFIX
from flightwatch.telemetry.tracks import GRID_RATE_HZ
from flightwatch_training.data.corruptions import FAMILIES, corrupt
from flightwatch_training.data.injection import log_uniform
from flightwatch_training.data.stretches import Stretch
from flightwatch_training.train.autoencoder.norms import learn_norms
from flightwatch_training.train.autoencoder.segments import FAULTY, UNKNOWN, LabelledSegment

_ADDED = ("bias", "bias", "bias", "spike", "growing noise", "oscillation")
"""What shows even in a coarse reading, which may rest for minutes when it is sound."""
_ANY = (*_ADDED, "stuck", "stuck", "drift", "reads zero", *FAMILIES)
_REAL = ("voltage", "current", "context.throttle", "context.speed", "baro", "accel.z", "residual.vibration.0")
_CHANNELS = 12
_OUT_OF_BAND = (3.0, 20.0)
"""In half-widths of the band."""


def custom_segment(clean: Stretch, scaling: Mapping[str, float], rng: np.random.Generator) -> LabelledSegment:
    """`clean` has custom channels alone. About half of them get a fault, which lasts to the end."""
    rows = custom_rows(clean.channels, scaling)
    stretch, truth = clean.copy(), np.zeros(clean.values.shape, np.int8)
    for place, row in enumerate(rows):
        luck = rng.random()
        if luck < 0.06 and row.signal.centre is not None:
            stretch.values[place] += rng.choice((-1, 1)) * log_uniform(rng, *_OUT_OF_BAND) * row.signal.scale
            truth[place] = FAULTY
        elif luck < 0.5 and len(clean) > 2 * MIN_FILLED:
            _draw_fault(row, stretch, place, truth[place], rng)
    return LabelledSegment("custom", stretch, truth, max(MIN_FILLED, len(clean) - 300), clean, rows)


def _draw_fault(
    row: Row, stretch: Stretch, place: int, truth: NDArray[np.int8], rng: np.random.Generator
) -> None:
    onset = int(rng.integers(max(MIN_FILLED, len(stretch) - 300), len(stretch) - 20))
    columns = np.flatnonzero(stretch.fresh[place])
    before, during = columns[columns < onset][-300:], columns[columns >= onset]
    if len(before) < 3 or len(during) < 3:
        return
    past, values = (stretch.values[place, part, None].astype(float) for part in (before, during))
    family = str(rng.choice(_ANY if np.count_nonzero(np.diff(past[:, 0])) > len(past) / 2 else _ADDED))
    harm = row.signal.scale * (1 if row.signal.centre is None else 2.5)
    changed = corrupt(
        family, during / GRID_RATE_HZ, values, past, [harm], rng, least_unit=row.signal.least_step
    )
    if changed:
        held = np.searchsorted(during, np.arange(during[0], len(stretch)), side="right") - 1
        stretch.values[place, during[0] :] = changed.values[held, 0]
        end = during[1] if family == "spike" else None
        truth[during[0] : end], truth[during[changed.evident] : end] = UNKNOWN, FAULTY


def made_up_segment(flight: Stretch, rng: np.random.Generator) -> LabelledSegment:
    """Some channels are made up, and some are the flight's own under no name."""
    length = min(len(flight), round(log_uniform(rng, 100, 1300)))
    flight = flight[int(rng.integers(len(flight) - length + 1)) :][:length]
    real = [flight.channels.index(name) for name in _REAL if name in flight.channels]
    real = rng.permutation(real)[:3].tolist()
    made = [_made_up(length, rng) for _ in range(_CHANNELS - len(real))]
    values = np.vstack([*flight.values[real], *(values for values, _ in made)]).astype(np.float32)
    fresh = np.vstack([*flight.fresh[real], *(fresh for _, fresh in made)])
    fresh[:, 0] = True
    clean = Stretch([f"{CUSTOM_PREFIX}{place}" for place in range(_CHANNELS)], flight.times_s, values, fresh)
    # A band comes from other flights, so this one may fill it, be lost in it or pass it a little.
    norms = learn_norms([clean])
    norms |= {key: gain * log_uniform(rng, 0.2, 1.5) for key, gain in norms.items() if key.endswith(GAIN)}
    return custom_segment(clean, norms, rng)


def _made_up(length: int, rng: np.random.Generator) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    def smooth(values: NDArray[np.float64], most: float) -> NDArray[np.float64]:
        width = round(log_uniform(rng, 1, most))
        return np.convolve(np.pad(values, (width - 1, 0), "reflect"), np.ones(width) / width, "valid")

    columns = np.arange(length)
    settings = rng.normal(size=length)[np.cumsum(rng.random(length) < 1 / log_uniform(rng, 40, 500)) - 1]
    parts = (
        smooth(settings, 40),
        np.sin(columns / log_uniform(rng, 2, 200) + rng.uniform(0, 7)),
        rng.choice((-3, 3)) * np.exp(-columns / log_uniform(rng, 300, 5000)),
        3 * smooth(rng.normal(size=length), 60),
    )
    values = rng.normal(size=length) * log_uniform(rng, 0.003, 1) * (rng.random() < 0.85)
    values += sum(part * log_uniform(rng, 0.1, 1) for part in parts if rng.random() < 0.4)
    luck = rng.random()
    if luck < 0.08:
        values = 1.0 * (settings > 0)
    elif luck < 0.3:
        values = np.round(values / (tick := log_uniform(rng, 0.02, 0.5))) * tick
    period = int(rng.choice((1, 1, 1, 2, 5, 10)))
    values = values[columns - columns % period] + log_uniform(rng, 0.1, 100) * (rng.random() < 0.8)
    return values, (columns % period == 0) | (rng.random() < 0.4)
