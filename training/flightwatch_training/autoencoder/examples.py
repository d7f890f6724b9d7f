"""Batches of training windows, prepared by the code that prepares them in flight."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from flightwatch.detection.autoencoder import MIN_FILLED, identities
from flightwatch.detection.patches import AGES, PATCH_OF_COLUMN, PATCHES, Patcher, norms_of
from flightwatch.detection.ring import WINDOW
from flightwatch_training.autoencoder.corruption import corrupt, draw_onset, thin
from flightwatch_training.autoencoder.stretches import Stretch

ROWS_PER_BATCH = 480
FAULTY_SHARE = 0.12
"""Of a window's channels, on average."""
ANONYMOUS_SHARE = 0.1
"""These rows hide their identity, so that the network also learns to judge a channel that it has not met."""
THINNED_SHARE = 0.15
CROPPED_SHARE = 0.3
DROPPED_SHARE = 0.25
"""Of windows, which lose some of their channels."""


@dataclass(frozen=True)
class Batch:
    """Rows are the channels of several windows, each padded to the widest."""

    features: Tensor
    identity: Tensor
    present: Tensor
    """(window, channel): false for padding."""
    error: Tensor
    """(row, patch, band): the low-pass signals less what they would be with no fault."""
    faulty: Tensor
    """(row, patch)."""
    real: Tensor
    """(row, patch): 0 for padding, and for the time before the window began."""


@dataclass(frozen=True)
class _Example:
    features: NDArray[np.float32]
    identity: NDArray[np.int64]
    error: NDArray[np.float32]
    faulty: NDArray[np.float32]
    real: NDArray[np.float32]


class Examples:
    """Draws windows of healthy stretches, each stretch in proportion to its length."""

    def __init__(
        self,
        stretches: Sequence[Stretch],
        known: list[str],
        scaling: Mapping[str, float],
        rng: np.random.Generator,
        faulty_share: float = FAULTY_SHARE,
    ) -> None:
        self._stretches = [stretch for stretch in stretches if len(stretch) >= MIN_FILLED]
        self._identities = [identities(stretch.channels, known) for stretch in self._stretches]
        self._norms = [norms_of(stretch.channels, scaling) for stretch in self._stretches]
        lengths = np.array([len(stretch) for stretch in self._stretches])
        self._shares = lengths / lengths.sum()
        self._patcher = Patcher.of(scaling)
        self._rng = rng
        self._faulty_share = faulty_share
        width = self._shares @ [len(stretch.channels) for stretch in self._stretches]
        self._windows = max(2, round(ROWS_PER_BATCH / width))

    def batch(self, device: str) -> Batch:
        picks = self._rng.choice(len(self._stretches), self._windows, p=self._shares)
        examples = [self._example(pick) for pick in picks]
        widths = np.array([len(example.identity) for example in examples])
        present = np.arange(widths.max()) < widths[:, None]

        def padded(name: str) -> Tensor:
            rows = np.concatenate([getattr(example, name) for example in examples])
            table = np.zeros((present.size, *rows.shape[1:]), rows.dtype)
            table[present.ravel()] = rows
            return torch.from_numpy(table).to(device)

        tables = {name: padded(name) for name in vars(examples[0])}
        return Batch(present=torch.from_numpy(present).to(device), **tables)

    def _example(self, pick: int) -> _Example:
        rng, stretch = self._rng, self._stretches[pick]
        _, clean, fresh, filled = stretch.window(int(rng.integers(MIN_FILLED, len(stretch) + 1)))
        if rng.random() < CROPPED_SHARE:
            filled = int(rng.integers(MIN_FILLED, filled + 1))
        rows = rng.permutation(len(clean))
        if rng.random() < DROPPED_SHARE:
            rows = rows[: 1 + int(len(rows) * rng.random() ** 0.5)]
        clean, fresh, norms = clean[rows, -filled:], fresh[rows, -filled:], self._norms[pick][rows]
        if rng.random() < THINNED_SHARE:
            clean, fresh = thin(clean, fresh, int(rng.choice([2, 3, 5, 10])))

        values = clean.copy()
        faulty = np.zeros((len(rows), PATCHES), np.float32)
        patch_of = PATCH_OF_COLUMN[-filled:]
        onset = draw_onset(filled, rng)
        for row in range(rng.binomial(len(rows), 2 * self._faulty_share * rng.random())):
            if rng.random() < 0.6:  # the others share an onset, as the effects of one cause do
                onset = draw_onset(filled, rng)
            if damage := corrupt(clean[row], fresh[row], norms[row], onset, rng):
                values[row], span = damage
                faulty[row, patch_of[span]] = 1

        patches = self._patcher.cut(values, fresh, filled, norms)
        error = np.zeros((len(rows), PATCHES, self._patcher.bands), np.float32)
        if len(damaged := np.flatnonzero(faulty.any(axis=1))):
            healthy = (clean[damaged] - patches.centre[damaged, None]) / patches.unit[damaged, None]
            bands = self._patcher.low_pass(healthy[:, np.arange(filled - WINDOW, filled).clip(0)])
            error[damaged] = (np.arcsinh(patches.bands[:, damaged]) - np.arcsinh(bands)).transpose(1, 2, 0)
        identity = self._identities[pick][rows] * (rng.random(len(rows)) >= ANONYMOUS_SHARE)
        real = np.broadcast_to((filled >= AGES).astype(np.float32), faulty.shape)
        return _Example(patches.features, identity, error, faulty, real)
