"""The test windows, one a second, and the figures for the fault class."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn import metrics

from flightwatch.evaluation.labels import Label
from flightwatch.inference.patches import Floats
from flightwatch.inference.rows import ROWS
from flightwatch_training.data.corpus import healthy_until_s
from flightwatch_training.data.stretches import Stretch

FLAGGED_SHARE = 0.015
"""Of the other folds' healthy windows, which sets the threshold."""
FAULT_SHARE = 171 / 2946
"""Of the paper's test set: 5.8 %."""
HEADER = ("precision", "recall", "F1", "ROC AUC", "PR AUC", "healthy flagged")
HEALTHY = ""

Scored = tuple[str, float]
"""A window's fault, or HEALTHY, and its score, where 1 is the threshold."""


@dataclass(frozen=True)
class Figures:
    precision: float
    recall: float
    f1: float
    roc_auc: float
    pr_auc: float
    flagged: float

    def cells(self) -> list[str]:
        shares = [f"{100 * share:.1f} %" for share in (self.precision, self.recall, self.flagged)]
        return [*shares[:2], *(f"{value:.3f}" for value in (self.f1, self.roc_auc, self.pr_auc)), shares[2]]


def labelled_windows(label: Label, scored: Iterable[tuple[Stretch, Floats]]) -> Iterator[Scored]:
    """A faulty window ends between the onset and any impact. Those just before the onset are left out.

    A window's score is its highest row's in the newest second, with no accumulation.
    """
    is_judged = [row.subsystem not in label.ignored for row in ROWS]
    for stretch, scores in scored:
        highest = np.nan_to_num(scores[:, is_judged], nan=-100).max(axis=1)
        for time_s, score in zip(stretch.times_s[stretch.scored_ends - 1], highest.tolist(), strict=True):
            if time_s < healthy_until_s(label):
                yield HEALTHY, score
            elif label.is_faulty and (label.onset_s or 0) <= time_s <= (
                label.by_s or label.impact_s or math.inf
            ):
                yield f"{label.path.parent.name} {label.fault}", score


def thresholded(tested: Iterable[Scored], others: Iterable[Scored]) -> list[Scored]:
    threshold = float(np.quantile([score for fault, score in others if fault == HEALTHY], 1 - FLAGGED_SHARE))
    return [(fault, 1 + score - threshold) for fault, score in tested]


def weighted(scored: Sequence[Scored]) -> tuple[NDArray[np.bool_], NDArray[np.float64], NDArray[np.float64]]:
    """Which windows are faulty, their scores, and weights that give the faulty ones the paper's share."""
    faulty = np.array([fault != HEALTHY for fault, _ in scored])
    scores = np.array([score for _, score in scored])
    return faulty, scores, np.where(faulty, FAULT_SHARE / faulty.sum(), (1 - FAULT_SHARE) / (~faulty).sum())


def measure(scored: Sequence[Scored]) -> Figures:
    faulty, scores, weights = weighted(scored)
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        faulty, scores >= 1, sample_weight=weights, average="binary", zero_division=0
    )
    return Figures(
        precision,
        recall,
        f1,
        metrics.roc_auc_score(faulty, scores),
        metrics.average_precision_score(faulty, scores, sample_weight=weights),
        flagged=float(np.mean(scores[~faulty] >= 1)),
    )
