"""Batches of training windows, prepared by the code that prepares them in flight."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from flightwatch.inference.layout import Layout
from flightwatch.inference.patches import AGES, PATCHES, UNSIGNED_PLANES, Patcher
from flightwatch.telemetry.streams import CUSTOM_PREFIX
from flightwatch.telemetry.tracks import WINDOW
from flightwatch_training.train.autoencoder.corruption import break_sensor, draw_onset, leave_norm, thin
from flightwatch_training.train.autoencoder.lessons import FAULTY, HEALTHY, SUSPECT, UNKNOWN, Lesson, Origin

ROWS_PER_BATCH = 400
SHARES: dict[Origin, float] = {"healthy": 0.35, "rehearsed": 0.5, "labelled": 0.15}
FAULTY_SHARE = 0.2
"""Of a healthy window's rows, on average: those that are given a fault."""
ANONYMOUS_SHARE = 0.08
"""These rows hide their identity, so that the network also learns to judge a channel that it has not met."""
THINNED_SHARE = 0.1
CROPPED_SHARE = 0.4
"""Of windows. A window's length tells the time since take-off, which must not pass for a sign of a fault."""
TWO_SIDED = ("accel.", "gyro.", "mag.", "attitude.", "baro", "residual.baro", "residual.sideslip", "custom.")
"""Upside down, these channels are as healthy or as faulty as they were. That hinders learning by heart."""
DROPPED_SHARE = 0.15
"""Of windows, which lose some of their channels."""


@dataclass(frozen=True)
class Batch:
    """Rows are those of several windows, each padded to the widest."""

    features: Tensor
    identity: Tensor
    present: Tensor
    """(window, row): false for padding."""
    error: Tensor
    """(row, patch, band): the low-pass signals less what they would be with no fault."""
    known: Tensor
    """(row, patch): 1 where `error` and `faulty` hold. Padding and the time before the window are 0."""
    faulty: Tensor
    suspect: Tensor


class Examples:
    """Draws windows: an origin by its share, and then any of that origin's windows."""

    def __init__(
        self,
        lessons: Sequence[Lesson],
        known: list[str],
        scaling: Mapping[str, float],
        rng: np.random.Generator,
        faulty_share: float = FAULTY_SHARE,
    ) -> None:
        self._lessons = [lesson for lesson in lessons if lesson.ends]
        self._lay_out = partial(Layout, known=known, scaling=scaling)
        self._layouts = [self._lay_out(lesson.stretch.channels) for lesson in self._lessons]
        totals: Counter[Origin] = Counter()
        for lesson in self._lessons:
            totals[lesson.origin] += len(lesson.ends)
        shares = np.array([SHARES[one.origin] * len(one.ends) / totals[one.origin] for one in self._lessons])
        self._shares = shares / shares.sum()
        self._patcher = Patcher.of(scaling)
        self._rng = rng
        self._faulty_share = faulty_share
        width = self._shares @ [len(layout.names) for layout in self._layouts]
        self._windows = max(3, round(ROWS_PER_BATCH / width))

    def batch(self, device: str) -> Batch:
        picks = self._rng.choice(len(self._lessons), self._windows, p=self._shares)
        examples = [self._example(self._lessons[pick], self._layouts[pick]) for pick in picks]
        widths = np.array([len(example[0]) for example in examples])
        present = np.arange(widths.max()) < widths[:, None]

        def padded(parts: Sequence[NDArray[Any]], padding: int = 0) -> Tensor:
            table = np.full((present.size, *parts[0].shape[1:]), padding, parts[0].dtype)
            table[present.ravel()] = np.concatenate(parts)
            return torch.from_numpy(table).to(device)

        features, identity, error, truths = zip(*examples, strict=True)
        truth = padded(truths, UNKNOWN)
        return Batch(
            padded(features),
            padded(identity),
            torch.from_numpy(present).to(device),
            padded(error),
            known=((truth == HEALTHY) | (truth == FAULTY)).float(),
            faulty=(truth == FAULTY).float(),
            suspect=truth == SUSPECT,
        )

    def _example(self, lesson: Lesson, layout: Layout) -> tuple[NDArray[Any], ...]:
        """Features, identity, error and truth, by row."""
        rng, stretch = self._rng, lesson.stretch
        end = lesson.ends[int(rng.integers(len(lesson.ends)))]
        filled = min(end, WINDOW)
        if rng.random() < CROPPED_SHARE:
            filled = int(rng.integers(min(filled, lesson.least_filled(end)), filled + 1))
        kept: slice | NDArray[np.intp] = slice(None)
        if rng.random() < DROPPED_SHARE:
            count = len(stretch.channels)
            kept = rng.permutation(count)[: 1 + int(count * rng.random() ** 0.5)]
            layout = self._lay_out([stretch.channels[place] for place in kept])
        part = kept, slice(end - filled, end)
        values, clean, fresh = stretch.values[part], lesson.clean[part], stretch.fresh[part]
        truth = lesson.truth[part][layout.signal]
        if rng.random() < THINNED_SHARE:
            held, fresh = thin(fresh, int(rng.choice([2, 3, 5, 10])))
            values, clean, truth = values[:, held], clean[:, held], truth[:, held]
        if lesson.origin == "healthy":
            values = self._corrupt(values, fresh, truth, layout)

        patches = self._patcher.cut(values, fresh, filled, layout)
        unreal = np.count_nonzero(filled < AGES)
        by_patch = np.full((len(truth), PATCHES), UNKNOWN, np.int8)
        by_patch[:, unreal:] = np.maximum.reduceat(truth, filled - AGES[unreal:], axis=1)
        error = np.zeros((len(truth), PATCHES, self._patcher.bands), np.float32)
        if len(damaged := np.flatnonzero(by_patch.max(axis=1) == FAULTY)):
            healthy = np.empty((len(damaged), WINDOW), np.float32)
            healthy[:, -filled:] = clean[layout.signal[damaged]]
            healthy[:, :-filled] = healthy[:, -filled, None]
            bands = self._patcher.low_pass(
                (healthy - patches.centre[damaged, None]) / patches.unit[damaged, None]
            )
            error[damaged] = (np.arcsinh(patches.bands[:, damaged]) - np.arcsinh(bands)).transpose(1, 2, 0)
        mirrored = [name.startswith(TWO_SIDED) for name in layout.names] & (rng.random(len(truth)) < 0.5)
        patches.features[mirrored, :, :-UNSIGNED_PLANES] *= -1
        error[mirrored] *= -1
        return (
            patches.features,
            layout.identity * (rng.random(len(truth)) >= ANONYMOUS_SHARE),
            error,
            by_patch,
        )

    def _corrupt(
        self, clean: NDArray[np.float32], fresh: NDArray[np.bool_], truth: NDArray[np.int8], layout: Layout
    ) -> NDArray[np.float32]:
        """A copy with faults in it, which are marked in `truth`."""
        rng, values = self._rng, clean.copy()
        onset = draw_onset(values.shape[1], rng)
        for row in np.flatnonzero(rng.random(len(truth)) < 2 * self._faulty_share * rng.random()):
            if rng.random() < 0.7:  # the others share an onset, as the effects of one cause do
                onset = draw_onset(values.shape[1], rng)
            signal, witness = layout.signal[row], layout.witness[row]
            if layout.gain[row] and rng.random() < 0.5:
                # A residual is learnt afresh in each flight, but a learnt band can be left before take-off.
                is_old = layout.names[row].startswith(CUSTOM_PREFIX) and rng.random() < 0.25
                span = leave_norm(
                    values[witness], fresh[witness], 0 if is_old else onset, layout.gain[row], rng
                )
            else:
                span = break_sensor(values[signal], fresh[signal], onset, layout.least_unit[row], rng)
            truth[row, span] = FAULTY
        return values
