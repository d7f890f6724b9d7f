"""The paper's five supervised classifiers, on the autoencoder's own input, labels and split."""

from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.svm import SVC
from torch import Tensor, nn

from flightwatch.inference.autoencoder import SCORED_COLUMNS
from flightwatch.inference.layout import Layout
from flightwatch.inference.patches import EXTRA_PLANES, PATCHES, Patcher
from flightwatch.inference.wavelets import LEVELS
from flightwatch_training.experiments.autoencoder.folds import SEED, Fold
from flightwatch_training.experiments.autoencoder.windows import Scored, tested_windows
from flightwatch_training.train.autoencoder.stretches import Window, channels_of
from flightwatch_training.train.autoencoder.thresholds import FLAGGED_SHARE
from flightwatch_training.train.autoencoder.trainer import WAVELET_THRESHOLD
from flightwatch_training.train.seeding import seeded

NAMES = ("GBDT", "random forest", "SVM", "RNN", "CNN")
STEPS_IN_TIME = 16
WIDTH = 48
NETWORK_STEPS = 600

Table = NDArray[np.float32]
"""(window, step in time, feature)."""


class Recurrent(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.memory = nn.GRU(features, WIDTH, batch_first=True)
        self.head = nn.Linear(WIDTH, 1)

    def forward(self, table: Tensor) -> Tensor:
        return self.head.forward(self.memory(table)[1][0])[:, 0]


class Convolutional(nn.Sequential):
    def __init__(self, features: int) -> None:
        super().__init__(
            nn.Conv1d(features, WIDTH, 2, 2), nn.ReLU(), nn.Conv1d(WIDTH, WIDTH, 2, 2), nn.ReLU(),
            nn.Flatten(), nn.Linear(WIDTH * STEPS_IN_TIME // 4, 1), nn.Flatten(0),
        )  # fmt: skip

    def forward(self, input: Tensor) -> Tensor:
        log_odds: Tensor = super().forward(input.transpose(1, 2))  # type: ignore[no-untyped-call]
        return log_odds


class Baselines:
    """They need a fixed width, so each channel has its own place, which is 0 where a vehicle lacks it."""

    def __init__(self, fold: Fold) -> None:
        self._fold = fold

    def score(self, name: str) -> list[Scored]:
        decide = self._fit(name)
        threshold = np.quantile(decide(self._calibration), 1 - FLAGGED_SHARE)
        faults, table = self._test
        return list(zip(faults, (1 + decide(table).astype(float) - threshold).tolist(), strict=True))

    def _fit(self, name: str) -> Callable[[Table], NDArray[np.float32]]:
        table, faulty = self._training
        quick = self._fold.run.quick
        if name in ("RNN", "CNN"):
            with seeded(SEED):
                network = (Recurrent if name == "RNN" else Convolutional)(table.shape[2])
                _fit_network(network, table, faulty, 2 if quick else NETWORK_STEPS)
            return lambda table: network(torch.from_numpy(table)).detach().numpy()
        trees = 2 if quick else 100
        if name == "random forest":
            forest = RandomForestClassifier(trees, random_state=SEED).fit(_summary(table), faulty)
            return lambda table: forest.predict_proba(_summary(table))[:, 1]
        boosted = HistGradientBoostingClassifier(max_iter=trees, max_bins=32, random_state=SEED)
        model = (SVC() if name == "SVM" else boosted).fit(_summary(table), faulty)
        return lambda table: model.decision_function(_summary(table))

    @cached_property
    def _known(self) -> list[str]:
        return Layout(channels_of([lesson.stretch for lesson in self._fold.lessons]), [], {}).names

    @cached_property
    def _training(self) -> tuple[Table, NDArray[np.bool_]]:
        spacing = {"healthy": 3 * SCORED_COLUMNS, "labelled": SCORED_COLUMNS}
        windows = [
            (lesson.stretch.window(end), lesson.origin == "labelled")
            for lesson in self._fold.lessons
            if lesson.origin in spacing
            for end in lesson.ends[:: spacing[lesson.origin]]
        ]
        return self._table(window for window, _ in windows), np.array([faulty for _, faulty in windows])

    @cached_property
    def _calibration(self) -> Table:
        return self._table(
            stretch.window(end) for stretch in self._fold.calibration for end in stretch.scored_ends
        )

    @cached_property
    def _test(self) -> tuple[list[str], Table]:
        tested = list(tested_windows(self._fold))
        return [fault for fault, _ in tested], self._table(window for _, window in tested)

    def _table(self, windows: Iterable[Window]) -> Table:
        patcher, tables = Patcher(WAVELET_THRESHOLD), []
        for channels, values, fresh, filled in windows:
            layout = Layout(channels, self._known, {})
            placed = np.zeros((1 + len(self._known), PATCHES, LEVELS + EXTRA_PLANES), np.float32)
            placed[layout.identity] = np.abs(patcher.cut(values, fresh, filled, layout).features)
            coarse = placed[1:].reshape(len(self._known), STEPS_IN_TIME, -1, placed.shape[2]).mean(axis=2)
            tables.append(coarse.transpose(1, 0, 2).reshape(STEPS_IN_TIME, -1))
        return np.array(tables)


def _summary(table: Table) -> NDArray[np.float32]:
    """The newest second, and the six before it."""
    return np.hstack((table[:, -3:].mean(axis=1), table[:, -8:-3].mean(axis=1)))


def _fit_network(network: nn.Module, table: Table, faulty: NDArray[np.bool_], steps: int) -> None:
    inputs, targets = torch.from_numpy(table), torch.from_numpy(faulty).float()
    optimizer = torch.optim.Adam(network.parameters(), 1e-3)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    for picks in torch.randint(len(table), (steps, 64)):
        optimizer.zero_grad()
        torch.autograd.backward(
            nn.functional.binary_cross_entropy_with_logits(network(inputs[picks]), targets[picks])
        )
        optimizer.step()
        schedule.step()
