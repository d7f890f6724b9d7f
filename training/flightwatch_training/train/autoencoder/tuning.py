"""Teach the autoencoder a user's own channels. Only their entries in its table of rows change."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from flightwatch.errors import FlightwatchError
from flightwatch.inference.autoencoder import MIN_FILLED
from flightwatch.inference.bundle import open_session
from flightwatch.inference.patches import Floats
from flightwatch.inference.rows import FIRST_CUSTOM_IDENTITY, Row, custom_rows
from flightwatch.telemetry.streams import MAX_CUSTOM_CHANNELS
from flightwatch.telemetry.tracks import WINDOW
from flightwatch_training.data.stretches import Stretch, custom_channels
from flightwatch_training.models.autoencoder import Autoencoder
from flightwatch_training.train.autoencoder.custom import custom_segment
from flightwatch_training.train.autoencoder.examples import cut_examples, join
from flightwatch_training.train.autoencoder.fitting import fit
from flightwatch_training.train.autoencoder.norms import learn_norms
from flightwatch_training.train.autoencoder.pool import Pool
from flightwatch_training.train.autoencoder.thresholds import CUSTOM, Peaks, above, highest, peaks_of
from flightwatch_training.train.autoencoder.trainer import score_stretch
from flightwatch_training.train.export import load_weights, replace_weights
from flightwatch_training.train.seeding import seeded

TUNING_STEPS = 200
PARTS = 3
OWN_MARGIN = 1.5
"""A few flights show less of what is healthy than a fleet does."""
_STEPS_A_SEGMENT = 8
_WINDOWS_A_STEP = 8
_SPACING = 25


@dataclass(frozen=True)
class Tuned:
    onnx: bytes
    channels: list[str]
    scaling: dict[str, float]

    @property
    def rows(self) -> list[Row]:
        return custom_rows(self.channels, self.scaling)

    @property
    def identities(self) -> range:
        return range(FIRST_CUSTOM_IDENTITY, FIRST_CUSTOM_IDENTITY + len(self.channels))

    def score(self, stretch: Stretch) -> Floats:
        return score_stretch(open_session(self.onnx), stretch, self.rows, self.identities)

    def peaks(self, stretches: Sequence[Stretch]) -> Peaks:
        return highest(peaks_of(self.score(each), self.rows) for each in stretches if self.channels)


def untuned(onnx: bytes, stretches: Sequence[Stretch]) -> Tuned:
    """It knows the channels' bands, and takes each for a row of no known kind."""
    channels = custom_channels(stretches)
    if len(channels) > MAX_CUSTOM_CHANNELS:
        raise FlightwatchError(f"these flights have more than {MAX_CUSTOM_CHANNELS} custom channels in all")
    return Tuned(onnx, channels, learn_norms(stretches))


def custom_thresholds(peaks: Peaks) -> dict[str, float]:
    return above(peaks, OWN_MARGIN, CUSTOM)


def tune_autoencoder(
    onnx: bytes, stretches: Sequence[Stretch], seed: int, steps: int, progress: Callable[[float], None]
) -> tuple[Tuned, dict[str, float]]:
    """The network, and each custom channel's threshold. There must be two stretches or more.

    A few flights are too precious to split once. Each is scored by a network that was tuned without it,
    that evidence sets the thresholds, and the network that is kept is tuned on them all.
    """
    parts, longest_first = min(PARTS, len(stretches)), sorted(stretches, key=len, reverse=True)

    def tuned(fitted: Sequence[Stretch], round_: int) -> Tuned:
        return _tune(
            untuned(onnx, fitted), fitted, seed, steps, lambda done: progress((round_ + done) / (parts + 1))
        )

    peaks = []
    for part in range(parts):
        others = [stretch for place, stretch in enumerate(longest_first) if place % parts != part]
        peaks.append(tuned(others, part).peaks(longest_first[part::parts]))
    return tuned(stretches, parts), custom_thresholds(highest(peaks))


def _tune(
    base: Tuned, stretches: Sequence[Stretch], seed: int, steps: int, progress: Callable[[float], None]
) -> Tuned:
    if not base.channels:
        return base
    stretches = [stretch.select(base.channels) for stretch in stretches if custom_channels([stretch])]
    lengths = np.array([len(stretch) for stretch in stretches])
    with seeded(seed) as rng:
        parts = []
        for place in rng.choice(len(stretches), 1 + steps // _STEPS_A_SEGMENT, p=lengths / lengths.sum()):
            end = int(rng.integers(max(MIN_FILLED, lengths[place] // 3), lengths[place] + 1))
            segment = custom_segment(stretches[place][max(0, end - WINDOW) : end], base.scaling, rng)
            parts += cut_examples(segment, base.identities, _SPACING, rng)
        if not sum(map(len, parts)):
            return base
        examples, network = join(parts), Autoencoder()
        load_weights(network, base.onnx)
        pool = Pool(examples, np.ones(len(examples)), _WINDOWS_A_STEP)
        fit(network, [network.identity.weight], [pool], steps, rng, progress)
    return Tuned(replace_weights(base.onnx, network), base.channels, base.scaling)
