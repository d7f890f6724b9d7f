"""The paper's transfers between sensors, and ours between vehicles, for every method."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import precision_recall_fscore_support

from flightwatch.inference.classifier import KINDS
from flightwatch_training.experiments.runner import Run, markdown_table
from flightwatch_training.experiments.wtdan.domains import FURTHER_TRANSFERS, SENSOR_TRANSFERS, Transfer
from flightwatch_training.experiments.wtdan.figures import draw_confusion, draw_tsne
from flightwatch_training.experiments.wtdan.methods import (
    BEST,
    METHODS,
    UNADAPTED,
    WTDAN,
    Method,
    predictions,
)

SIZE_EDGES = (4, 6, 10, 20, 40)
HIGHLIGHTS = (WTDAN, UNADAPTED, BEST)


@dataclass(frozen=True)
class Result:
    truth: NDArray[np.intp]
    """(transfers, windows)"""
    sizes: NDArray[np.float64]
    """(transfers, windows), in units and without sign."""
    predicted: dict[Method, NDArray[np.intp]]
    """(seeds, transfers, windows)"""

    def right(self, method: Method) -> NDArray[np.bool_]:
        return np.equal(self.predicted[method], self.truth)

    def pooled(self, method: Method) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        predicted = self.predicted[method]
        return np.broadcast_to(self.truth, predicted.shape).ravel(), predicted.ravel()


def report(run: Run) -> str:
    between_sensors, further = SENSOR_TRANSFERS, FURTHER_TRANSFERS
    if run.quick:
        between_sensors, further = between_sensors[:1], further[-1:]
    result = measure(run, between_sensors)
    draw_confusion(run.out / "wtdan-confusion.png", {each.name: result.pooled(each) for each in HIGHLIGHTS})
    draw_tsne(run.out / "wtdan-tsne.png", run, HIGHLIGHTS, between_sensors[0])
    return "\n\n".join(
        [
            "Accuracy between ALFA's sensors, %",
            _accuracy_table(result, between_sensors),
            "Over those transfers, %",
            _recall_table(result),
            "Accuracy by the fault's size in units, %",
            _size_table(result),
            "Accuracy on the simulated planes and between vehicles, %",
            _accuracy_table(measure(run, further), further),
        ]
    )


def measure(run: Run, transfers: Sequence[Transfer]) -> Result:
    tests = [transfer.target.test_set(run) for transfer in transfers]
    return Result(
        truth=np.array([[KINDS.index(window.kind) for window in test] for test in tests]),
        sizes=np.abs([[window.size for window in test] for test in tests]),
        predicted={
            method: np.array(
                [[predictions(run, method, transfer, seed) for transfer in transfers] for seed in run.seeds]
            )
            for method in METHODS
        },
    )


def _accuracy_table(result: Result, transfers: Sequence[Transfer]) -> str:
    rows = []
    for method in METHODS:
        accuracy = result.right(method).mean(axis=2)
        rows.append([method.name, *map(_spread, accuracy.T), _spread(accuracy.mean(axis=1))])
    return markdown_table(["method", *(transfer.name for transfer in transfers), "mean"], rows)


def _recall_table(result: Result) -> str:
    rows = []
    for method in METHODS:
        scores = np.array(
            [
                [
                    precision_recall_fscore_support(truth, said, zero_division=0)[1:3]
                    for truth, said in zip(result.truth, of_seed, strict=True)
                ]
                for of_seed in result.predicted[method]
            ]
        )
        recall, f1 = scores.mean(axis=1).transpose(1, 0, 2)  # each (seeds, kinds)
        by_kind = (f"{100 * share:.1f}" for share in recall.mean(axis=0))
        rows.append([method.name, _spread(recall.mean(axis=1)), _spread(f1.mean(axis=1)), *by_kind])
    return markdown_table(["method", "recall", "F1", *(f"recall, {kind}" for kind in KINDS)], rows)


def _size_table(result: Result) -> str:
    """Windows that are healthy, or that freeze with no jump, have no size."""
    bands = {
        f"{low}-{high}": (result.sizes >= low) & (result.sizes < high) for low, high in pairwise(SIZE_EDGES)
    }
    rows = [
        [method.name, *(_spread(result.right(method)[:, band].mean(axis=1)) for band in bands.values())]
        for method in METHODS
    ]
    return markdown_table(["method", *bands], rows)


def _spread(by_seed: NDArray[np.floating]) -> str:
    """The mean and the sample standard deviation, in per cent."""
    return f"{100 * by_seed.mean():.1f} ± {100 * by_seed.std(ddof=min(1, len(by_seed) - 1)):.1f}"
