"""The paper's transfers between sensors, and ours from simulated flights to real ones, for every method."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import precision_recall_fscore_support

from flightwatch.inference.classifier import KINDS
from flightwatch_training.experiments.runner import Run, markdown_table
from flightwatch_training.experiments.wtdan.domains import SENSOR_TRANSFERS, SIMULATED_TO_REAL, Transfer
from flightwatch_training.experiments.wtdan.figures import draw_confusion, draw_tsne
from flightwatch_training.experiments.wtdan.methods import (
    BEST,
    CNN,
    HANDICAPS,
    METHODS,
    NARROW,
    OURS,
    UNADAPTED,
    WIDE,
    WTDAN,
    Method,
    Setting,
    predictions,
)

SIZE_EDGES = (4, 6, 10, 20, 40)
HIGHLIGHTS = (CNN, WTDAN, BEST)
SEEDS = 2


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
    sensors, to_real = SENSOR_TRANSFERS, SIMULATED_TO_REAL
    if run.quick:
        sensors, to_real = sensors[1:2], to_real[:1]
    narrow = measure(run, NARROW, METHODS, sensors)
    draw_confusion(run.out / "wtdan-confusion.png", {each.name: narrow.pooled(each) for each in HIGHLIGHTS})
    draw_tsne(run.out / "wtdan-tsne.png", run, HIGHLIGHTS, sensors[0])
    wide = measure(run, WIDE, (UNADAPTED, BEST), sensors)
    return "\n\n".join(
        [
            "The paper's network without adaptation, by input and source, %",
            _handicap_table(run, sensors),
            "Accuracy with one source sensor, %",
            _accuracy_table(narrow, sensors),
            "Over those transfers, %",
            _recall_table(narrow),
            "Accuracy from simulated flights to real ones, %",
            _accuracy_table(measure(run, NARROW, (CNN, WTDAN, *OURS), to_real), to_real),
            "Accuracy with a wide source, %",
            _accuracy_table(wide, sensors),
            "With a wide source, by kind and by the fault's size in units, %",
            _recall_table(wide),
            _size_table(wide),
        ]
    )


def measure(
    run: Run, setting: Setting, methods: Sequence[Method], transfers: Sequence[Transfer], seeds: int = SEEDS
) -> Result:
    tests = [transfer.target.test_set(run) for transfer in transfers]
    said = np.array(  # a transfer at a time, since its windows take much memory
        [
            [
                [predictions(run, setting, method, transfer, seed) for seed in run.seeds[:seeds]]
                for method in methods
            ]
            for transfer in transfers
        ]
    )
    return Result(
        truth=np.array([[KINDS.index(window.kind) for window in test] for test in tests]),
        sizes=np.abs([[window.size for window in test] for test in tests]),
        predicted=dict(zip(methods, said.transpose(1, 2, 0, 3), strict=True)),
    )


def _handicap_table(run: Run, transfers: Sequence[Transfer]) -> str:
    """One seed, and the accelerometer as the source."""
    transfers = [transfer for transfer in transfers if transfer.name.startswith("B")]
    rows = []
    for setting in (*HANDICAPS, NARROW):
        result = measure(run, setting, [CNN], transfers, seeds=1)
        right = result.right(CNN)[0]
        shares = [*right.mean(axis=1), 1 - right[result.truth == KINDS.index("normal")].mean()]
        rows.append([setting.name, *(f"{100 * share:.1f}" for share in shares)])
    return markdown_table(["", *(transfer.name for transfer in transfers), "healthy called faulty"], rows)


def _accuracy_table(result: Result, transfers: Sequence[Transfer]) -> str:
    rows = []
    for method in result.predicted:
        accuracy = result.right(method).mean(axis=2)
        by_transfer = (f"{100 * share:.1f}" for share in accuracy.mean(axis=0))
        rows.append([method.name, *by_transfer, _spread(accuracy.mean(axis=1))])
    return markdown_table(["method", *(transfer.name for transfer in transfers), "mean"], rows)


def _recall_table(result: Result) -> str:
    rows = []
    for method in result.predicted:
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
        for method in result.predicted
    ]
    return markdown_table(["method", *bands], rows)


def _spread(by_seed: NDArray[np.floating]) -> str:
    """The mean and the sample standard deviation, in per cent."""
    return f"{100 * by_seed.mean():.1f} ± {100 * by_seed.std(ddof=min(1, len(by_seed) - 1)):.1f}"
