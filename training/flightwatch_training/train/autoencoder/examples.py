"""Windows with their targets, cut once and kept as bytes, so that a day of flight fits in memory."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from flightwatch.inference.autoencoder import MIN_FILLED
from flightwatch.inference.patches import AGES, FILTERED_PATCHES, PATCHES, Patcher, compress
from flightwatch_training.train.autoencoder.segments import FAULTY, HEALTHY, SUSPECT, UNKNOWN, LabelledSegment
from flightwatch_training.train.autoencoder.windows import Cutter

_STEPS = 12
"""To one of a feature, so that a byte holds up to about 10."""
_CROPPED_SHARE = 0.15
"""Of windows, which are cut as if the log had begun in mid-air."""
_BYSTANDERS = 0.4
_UNKNOWN_ERROR = -128


@dataclass(frozen=True)
class Examples:
    """Each array but the last is of rows: those of one window, and then those of the next."""

    features: NDArray[np.int8]
    identity: NDArray[np.int16]
    truth: NDArray[np.int8]
    """(row, patch)."""
    error: NDArray[np.int8]
    """(row, patch, band)."""
    rows: NDArray[np.intp]
    """(window,): how many each has."""

    def __len__(self) -> int:
        return len(self.rows)


@dataclass(frozen=True)
class Batch:
    features: Tensor
    identity: Tensor
    truth: Tensor
    error: Tensor
    has_error: Tensor
    """(row, patch): whether the healthy signal is known."""
    present: Tensor
    """(window, row)."""


def join(parts: Iterable[Examples]) -> Examples:
    parts = list(parts)
    return Examples(
        *(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(Examples))
    )


def to_batch(examples: Examples) -> Batch:
    error = torch.from_numpy(examples.error)
    return Batch(
        torch.from_numpy(examples.features).float().mul_(1 / _STEPS),
        torch.from_numpy(examples.identity).long(),
        torch.from_numpy(examples.truth),
        error.float().mul_(1 / _STEPS),
        error[:, :, 0] != _UNKNOWN_ERROR,
        torch.from_numpy(np.arange(examples.rows.max()) < examples.rows[:, None]),
    )


def cut_examples(
    segment: LabelledSegment, identities: Sequence[int], spacing: int, rng: np.random.Generator
) -> list[Examples]:
    """About one window for each `spacing` columns, and more just after a fault begins."""
    stretch, length = segment.stretch, len(segment.stretch)
    is_kept = np.array([row.signal.name in stretch.channels for row in segment.rows])
    if segment.origin == "corrupted":  # its other rows are much as in the healthy flight
        is_kept &= segment.truth.any(axis=1) | (rng.random(len(is_kept)) < _BYSTANDERS)
    if not is_kept.any():
        return []
    truth, rows = segment.truth[is_kept], [segment.rows[place] for place in np.flatnonzero(is_kept).tolist()]
    is_faulty = truth >= SUSPECT
    onsets = np.unique(is_faulty.argmax(axis=1)[is_faulty.any(axis=1)])
    ends = np.arange(segment.first_end, length + 1, spacing)
    ends = np.concatenate(
        (
            ends + rng.integers(spacing, size=len(ends)),
            *(onsets + rng.integers(1, 20, len(onsets)) for _ in range(2)),
        )
    )
    ends = ends[(ends >= MIN_FILLED) & (ends <= length)]
    if not len(ends):
        return []
    latest = np.maximum(np.minimum(ends, onsets.min(initial=length)) - MIN_FILLED, 0)
    starts = np.maximum(latest - np.exp(rng.uniform(0, 6.5, len(ends))).astype(np.intp), 0)
    starts *= rng.random(len(ends)) < _CROPPED_SHARE
    truths = _patch_truths(truth, ends, starts)
    spoilt = np.flatnonzero((truth == FAULTY).any(axis=1))
    cleans = None
    if segment.clean and len(spoilt):
        cleans = Cutter(Patcher([rows[place] for place in spoilt]), segment.clean).cut(ends, starts)
    parts, first = [], 0
    for patches in Cutter(Patcher(rows), stretch).cut(ends, starts):
        known, first = truths[first : first + len(patches.unit)], first + len(patches.unit)
        # Nothing is scored of a row that has no new sample, so nothing is asked of it.
        known[~patches.is_current & (known >= SUSPECT).any(axis=2)] = UNKNOWN
        error = np.zeros(patches.bands.shape, np.int8)
        if cleans:
            clean = next(cleans)
            shift = clean.centre - patches.centre[:, spoilt]
            healthy = np.float32(clean.bands * clean.unit[..., None, None] + shift[..., None, None])
            error[:, spoilt] = _to_bytes(
                compress(patches.bands[:, spoilt] - healthy / patches.unit[:, spoilt, None, None])
            )
            error *= (known == FAULTY)[..., None]
        error[(known == UNKNOWN) | (known == SUSPECT)] = _UNKNOWN_ERROR
        present = patches.is_present
        counts = present.sum(axis=1)
        identity = np.broadcast_to(np.array(identities, np.int16)[is_kept], present.shape)
        parts.append(
            Examples(
                _to_bytes(patches.features[present]),
                identity[present],
                known[present],
                error[present],
                counts[counts > 0],
            )
        )
    return parts


def _patch_truths(
    truth: NDArray[np.int8], ends: NDArray[np.intp], starts: NDArray[np.intp]
) -> NDArray[np.int8]:
    """(window, row, patch). A fine patch is faulty if any of it is, and a wide one if most of it is."""
    edges = np.maximum(ends[:, None] - AGES, starts[:, None])
    widths = np.diff(edges)[:, None, :]
    least = np.where(np.arange(PATCHES) >= PATCHES - FILTERED_PATCHES, 0, widths / 2)
    result = np.full((len(ends), len(truth), PATCHES), HEALTHY, np.int8)
    for state in (UNKNOWN, SUSPECT, FAULTY):
        if (is_so := truth >= state).any():
            sums = np.pad(is_so.cumsum(axis=1, dtype=np.int32), ((0, 0), (1, 0)))
            result[np.diff(sums[:, edges]).transpose(1, 0, 2) > (0 if state == UNKNOWN else least)] = state
    result[np.broadcast_to(widths == 0, result.shape)] = UNKNOWN
    return result


def _to_bytes(values: NDArray[np.float32]) -> NDArray[np.int8]:
    return np.rint(values * _STEPS).clip(-127, 127).astype(np.int8)
