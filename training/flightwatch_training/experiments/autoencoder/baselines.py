"""The paper's five classifiers and its own autoencoder, on our input, data and split."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.svm import SVC
from torch import Tensor, nn

from flightwatch.evaluation.labels import Label
from flightwatch.inference.bundle import open_session
from flightwatch.inference.patches import NEWEST, PATCHES, Floats
from flightwatch.inference.rows import IDENTITIES
from flightwatch_training.data.corpus import fold_of, may_train
from flightwatch_training.data.stretches import BUILT_IN, Stretch
from flightwatch_training.experiments.autoencoder.folds import SEED, Folds
from flightwatch_training.train.autoencoder.dataset import BATCH, FlightDataset
from flightwatch_training.train.autoencoder.examples import join, to_batch
from flightwatch_training.train.autoencoder.segments import HEALTHY, SUSPECT
from flightwatch_training.train.autoencoder.trainer import score_stretch, train_autoencoder
from flightwatch_training.train.autoencoder.windows import Cutter
from flightwatch_training.train.seeding import seeded

OURS, PAPERS = "ours", "the paper's autoencoder"
NAMES = ("GBDT", "random forest", "SVM", "RNN", "CNN", PAPERS, OURS)
TESTED_FOLD = 0
STEPS = 1000
_WIDTH = 48
_CLASSIFIED_BATCHES = 100
_MOST_FOR_SVM = 1500

Scorer = Callable[[Stretch], Floats]
"""Gives (window, row), and NaN where a row has no samples."""


class Recurrent(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.memory = nn.GRU(features, _WIDTH, batch_first=True)
        self.head = nn.Linear(_WIDTH, 1)

    def forward(self, table: Tensor) -> Tensor:
        return self.head.forward(self.memory(table)[1][0])[:, 0]


class Convolutional(nn.Sequential):
    def __init__(self, features: int) -> None:
        super().__init__(
            nn.Conv1d(features, _WIDTH, 2, 2), nn.ReLU(), nn.Conv1d(_WIDTH, _WIDTH, 2, 2), nn.ReLU(),
            nn.Flatten(), nn.Linear(_WIDTH * PATCHES // 4, 1), nn.Flatten(0),
        )  # fmt: skip

    def forward(self, input: Tensor) -> Tensor:
        log_odds: Tensor = super().forward(input.transpose(1, 2))  # type: ignore[no-untyped-call]
        return log_odds


class Baselines:
    """The classifiers judge one row at a time, and are told which it is."""

    def __init__(self, folds: Folds, labels: Sequence[Label]) -> None:
        self._folds, self._steps = folds, 2 if folds.run.quick else STEPS
        self._labels = [label for label in labels if may_train(label) and fold_of(label) != TESTED_FOLD]

    def scorer(self, name: str) -> Scorer:
        if name in (OURS, PAPERS):
            batch = {"healthy": sum(BATCH.values())} if name == PAPERS else BATCH
            pools = self._dataset.pools(TESTED_FOLD, batch)  # type: ignore[arg-type]
            session = open_session(train_autoencoder(pools, SEED, self._steps, denoising=name == OURS))
            return lambda stretch: score_stretch(session, stretch)
        decide = self._fit(name)

        def score(stretch: Stretch) -> Floats:
            parts = []
            for patches in Cutter(BUILT_IN, stretch).cut(stretch.scored_ends):
                parts.append(scores := np.full(patches.is_current.shape, np.nan, np.float32))
                if (current := patches.is_current).any():
                    scores[current] = decide(
                        _with_identity(patches.features[current], np.array(IDENTITIES)[current.nonzero()[1]])
                    )
            return np.concatenate(parts)

        return score

    @cached_property
    def _dataset(self) -> FlightDataset:
        return FlightDataset([(label, self._folds.takes(label)) for label in self._labels], SEED)

    @cached_property
    def _training(self) -> tuple[Floats, NDArray[np.bool_]]:
        """A label names no row, so each of its subsystem's rows is called faulty."""
        rng, pools = np.random.default_rng(SEED), self._dataset.pools(TESTED_FOLD)
        batch = to_batch(
            join(pool.draw(rng) for pool in pools for _ in range(min(self._steps, _CLASSIFIED_BATCHES)))
        )
        truth = batch.truth[:, -1].numpy()
        kept = (truth >= SUSPECT) | ((truth == HEALTHY) & (rng.random(len(truth)) < 0.3))
        return _with_identity(batch.features.numpy()[kept], batch.identity.numpy()[kept]), truth[
            kept
        ] >= SUSPECT

    def _fit(self, name: str) -> Callable[[Floats], Floats]:
        table, faulty = self._training
        if name in ("RNN", "CNN"):
            with seeded(SEED):
                network = (Recurrent if name == "RNN" else Convolutional)(table.shape[2])
                _fit_network(network, table, faulty, self._steps)
            return lambda table: network(torch.from_numpy(table)).detach().numpy()
        trees = min(self._steps, 100)
        if name == "random forest":
            forest = RandomForestClassifier(trees, max_samples=0.3, random_state=SEED).fit(
                _summary(table), faulty
            )
            return lambda table: forest.predict_proba(_summary(table))[:, 1]
        every = 1 + len(table) // _MOST_FOR_SVM if name == "SVM" else 1
        boosted = HistGradientBoostingClassifier(max_iter=trees, max_bins=32, random_state=SEED)
        model = (SVC() if name == "SVM" else boosted).fit(_summary(table[::every]), faulty[::every])
        return lambda table: model.decision_function(_summary(table))


def _with_identity(features: Floats, identity: NDArray[np.int64]) -> Floats:
    kinds = np.eye(max(IDENTITIES) + 1, dtype=np.float32)[identity]
    return np.concatenate((features, kinds[:, None].repeat(PATCHES, axis=1)), axis=2)


def _summary(table: Floats) -> Floats:
    """The newest second, the five before it and the rest."""
    return np.hstack(
        [np.abs(part).mean(axis=1) for part in np.split(table, (NEWEST, PATCHES - NEWEST), axis=1)]
    )


def _fit_network(network: nn.Module, table: Floats, faulty: NDArray[np.bool_], steps: int) -> None:
    inputs, targets = torch.from_numpy(table), torch.from_numpy(faulty).float()
    optimizer = torch.optim.Adam(network.parameters(), 3e-3)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    for picks in torch.randint(len(table), (steps, 64)):
        optimizer.zero_grad()
        torch.autograd.backward(
            nn.functional.binary_cross_entropy_with_logits(network(inputs[picks]), targets[picks])
        )
        optimizer.step()
        schedule.step()
