"""The rows of the table: how each method trains for a transfer, and what it then says of the test set."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
import torch
from torch import Tensor, nn

from flightwatch.inference.fault_features import fault_features
from flightwatch_training.experiments.runner import Run
from flightwatch_training.experiments.wtdan import baselines
from flightwatch_training.experiments.wtdan.domains import Domain, Transfer
from flightwatch_training.models.wtdan import Network, new_network
from flightwatch_training.train.seeding import seeded
from flightwatch_training.train.wtdan.fitting import adapt, pretrain
from flightwatch_training.train.wtdan.objective import Adaptation, Terms
from flightwatch_training.train.wtdan.trainer import ADAPTATION_STEPS, BEST_TERMS
from flightwatch_training.train.wtdan.windows import (
    Encode,
    draw_varied_windows,
    draw_windows,
    finished_fault,
    to_tensors,
)

TARGET_WINDOWS = 3000
QUICK_WINDOWS = 50
QUICK_STEPS = 2


@dataclass(frozen=True)
class Recipe:
    name: str
    new_network: Callable[[], Network]
    encode: Encode
    wide: bool
    """Whether the source is several sensors, varied and joined by synthetic signals, or the one named."""
    source_windows: int
    steps: int
    adaptation_steps: int
    batch: int
    """Half from each domain while adapting."""
    learning_rate: float

    def source(self, transfer: Transfer) -> Domain:
        return transfer.wide_source if self.wide else transfer.source


PAPER = Recipe("paper", baselines.paper_network, baselines.standardised, False, 20_000, 1200, 150, 64, 3e-3)
OURS = Recipe("ours", new_network, fault_features, True, 120_000, 6000, ADAPTATION_STEPS, 128, 5e-3)


@dataclass(frozen=True)
class Method:
    name: str
    recipe: Recipe
    objective: Callable[[], nn.Module] | None = None
    tca: bool = False


WTDAN = Method("WTDAN", PAPER, partial(Adaptation, Terms()))
UNADAPTED = Method("Ours, no adaptation", OURS)
BEST = Method("Ours", OURS, partial(Adaptation, BEST_TERMS))
METHODS = (
    Method("CNN", PAPER),
    Method("TCA", PAPER, tca=True),
    Method("DAN", PAPER, partial(Adaptation, Terms(adversary=0, entropy=0))),
    Method("DAAN", PAPER, baselines.Daan),
    Method("WTDAN, no discriminator", PAPER, partial(Adaptation, Terms(adversary=0))),
    Method("WTDAN, no weights", PAPER, partial(Adaptation, Terms(weigh_sources=False))),
    WTDAN,
    UNADAPTED,
    BEST,
)


def predictions(run: Run, method: Method, transfer: Transfer, seed: int) -> list[int]:
    """For each window of the target's test set, its kind's place in KINDS."""
    recipe = method.recipe

    def compute() -> list[int]:
        network = trained(run, method, transfer, seed)
        test, _ = held_out_inputs(run, recipe, transfer.target)
        with torch.no_grad():
            if not method.tca:
                return list(network(test).argmax(dim=1).tolist())
            source, labels = source_inputs(run, recipe, recipe.source(transfer))
            few = slice(baselines.TCA_SAMPLES)
            target = _target_inputs(run, recipe, transfer.target)
            of_source, of_target, of_test = map(network.extractor, (source[few], target[few], test))
            return list(baselines.tca_predictions(of_source, labels[few], of_target, of_test).tolist())

    return run.cached(f"{method.name} {recipe.source(transfer)} to {transfer.target} {seed}", compute)


def trained(run: Run, method: Method, transfer: Transfer, seed: int) -> Network:
    """The methods of a recipe share their training on the source."""
    recipe, source = method.recipe, method.recipe.source(transfer)

    def on_source() -> Network:
        with seeded(seed):
            network = recipe.new_network().to(run.device)
            pretrain(
                network,
                *source_inputs(run, recipe, source),
                steps=QUICK_STEPS if run.quick else recipe.steps,
                batch=recipe.batch,
                learning_rate=recipe.learning_rate,
            )
        return network

    network = recipe.new_network().to(run.device)
    network.load_state_dict(run.cached_weights(f"{recipe.name} {source} {seed}", on_source))
    if method.objective:
        with seeded(seed):
            adapt(
                network,
                method.objective(),
                *source_inputs(run, recipe, source),
                _target_inputs(run, recipe, transfer.target),
                steps=QUICK_STEPS if run.quick else recipe.adaptation_steps,
                batch=recipe.batch // 2,
            )
    return network


@lru_cache(maxsize=8)
def source_inputs(run: Run, recipe: Recipe, domain: Domain) -> tuple[Tensor, Tensor]:
    draw = draw_varied_windows if recipe.wide else draw_windows
    count = QUICK_WINDOWS if run.quick else recipe.source_windows
    windows = draw(domain.signals(run), count, finished_fault, np.random.default_rng(0))
    return to_tensors(windows, recipe.encode, run.device)


@lru_cache(maxsize=8)
def held_out_inputs(run: Run, recipe: Recipe, domain: Domain) -> tuple[Tensor, Tensor]:
    return to_tensors(domain.test_set(run), recipe.encode, run.device)


@lru_cache(maxsize=8)
def _target_inputs(run: Run, recipe: Recipe, domain: Domain) -> Tensor:
    """From the training recordings. Their labels go no further than this."""
    count = QUICK_WINDOWS if run.quick else TARGET_WINDOWS
    windows = draw_windows(domain.signals(run), count, finished_fault, np.random.default_rng(1))
    return to_tensors(windows, recipe.encode, run.device)[0]
