"""The rows of the tables: how each method trains for a transfer, and what it then says of the test set."""

from collections.abc import Callable
from dataclasses import dataclass, replace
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
from flightwatch_training.train.wtdan.trainer import BEST_TERMS
from flightwatch_training.train.wtdan.windows import (
    SYNTHETIC_SHARE,
    Encode,
    draw_varied_windows,
    draw_windows,
    finished_fault,
    to_tensors,
)

TARGET_WINDOWS = 3000
ADAPTATION_STEPS = 120
QUICK_WINDOWS = 50
QUICK_STEPS = 2


@dataclass(frozen=True)
class Setting:
    """The input, data and budget that all the rows of a table share."""

    name: str
    encode: Encode = fault_features
    varied: bool = True
    wide: bool = False
    """Whether the source is several sensors and synthetic signals, or the one named."""
    source_windows: int = 10_000
    steps: int = 400

    def source(self, transfer: Transfer) -> Domain:
        return transfer.wide_source if self.wide else transfer.source


NARROW = Setting("planes, source varied")
WIDE = Setting("wide", wide=True, source_windows=30_000, steps=1500)
HANDICAPS = (
    Setting("standardised samples, source as recorded", baselines.standardised, varied=False),
    Setting("standardised samples, source varied", baselines.standardised),
    Setting("planes, source as recorded", varied=False),
)


@dataclass(frozen=True)
class Method:
    name: str
    objective: Callable[[], nn.Module] | None = None
    paper: bool = False
    """Whether the network is the paper's or the one that ships."""
    tca: bool = False

    def new_network(self, planes: int) -> Network:
        return baselines.paper_network(planes) if self.paper else new_network()


def _with(terms: Terms) -> Callable[[], nn.Module]:
    return partial(Adaptation, terms)


_ALL_TERMS = Terms(balance=1)
CNN = Method("CNN, no adaptation", paper=True)
WTDAN = Method("WTDAN", _with(Terms()), paper=True)
UNADAPTED = Method("Ours, no adaptation")
BEST = Method("Ours", _with(BEST_TERMS))
_PAPERS = (
    CNN,
    Method("TCA", paper=True, tca=True),
    Method("DAN", _with(Terms(adversary=0, entropy=0)), paper=True),
    Method("DAAN", baselines.Daan, paper=True),
    Method("WTDAN, no weights", _with(Terms(weigh_sources=False)), paper=True),
    WTDAN,
)
OURS = (
    UNADAPTED,
    Method("Ours, all four terms", _with(_ALL_TERMS)),
    Method("Ours, no discriminator", _with(replace(_ALL_TERMS, adversary=0))),
    Method("Ours, no MMD", _with(replace(_ALL_TERMS, mmd=0))),
    Method("Ours, no entropy", _with(replace(_ALL_TERMS, entropy=0))),
    Method("Ours, no balance", _with(replace(_ALL_TERMS, balance=0))),
    BEST,
)
METHODS = (*_PAPERS, *OURS)


def predictions(run: Run, setting: Setting, method: Method, transfer: Transfer, seed: int) -> list[int]:
    """For each window of the target's test set, its kind's place in KINDS."""

    def compute() -> list[int]:
        network = trained(run, setting, method, transfer, seed)
        test, _ = held_out_inputs(run, setting.encode, transfer.target)
        if not method.tca:
            with torch.no_grad():
                return list(
                    torch.cat([network(part) for part in torch.split(test, 100)]).argmax(dim=1).tolist()
                )
        source, labels = source_inputs(run, setting, setting.source(transfer))
        few = slice(baselines.TCA_SAMPLES)
        target = _target_inputs(run, setting.encode, transfer.target)
        of_source, of_target, of_test = (features(network, part) for part in (source[few], target[few], test))
        return list(baselines.tca_predictions(of_source, labels[few], of_target, of_test).tolist())

    key = f"{setting.name} {method.name} {setting.source(transfer)} to {transfer.target} {seed}"
    return run.cached(key, compute)


def features(network: Network, inputs: Tensor) -> Tensor:
    with torch.no_grad():
        return torch.cat([network.layers(part).features for part in torch.split(inputs, 100)])


def trained(run: Run, setting: Setting, method: Method, transfer: Transfer, seed: int) -> Network:
    """Methods with the same network share its training on the source. All then take as many further steps."""
    source = setting.source(transfer)
    inputs, labels = source_inputs(run, setting, source)
    steps, further_steps = (QUICK_STEPS, QUICK_STEPS) if run.quick else (setting.steps, ADAPTATION_STEPS)

    def remembered(stage: str, train: Callable[[Network], None]) -> Network:
        with seeded(seed):
            network = method.new_network(inputs.shape[-1]).to(run.device)

            def compute() -> Network:
                train(network)
                return network

            key = f"{setting.name} {type(network.extractor).__name__} {source} {stage} {seed}"
            network.load_state_dict(run.cached_weights(key, compute))
        return network

    def further(network: Network) -> None:
        first = remembered("first", lambda fresh: pretrain(fresh, inputs, labels, steps=steps))
        network.load_state_dict(first.state_dict())
        objective = method.objective() if method.objective else None
        target = _target_inputs(run, setting.encode, transfer.target)
        adapt(network, objective, inputs, labels, target, steps=further_steps)

    return remembered(f"{method.name} {transfer.target}" if method.objective else "further", further)


@lru_cache(maxsize=3)
def source_inputs(run: Run, setting: Setting, domain: Domain) -> tuple[Tensor, Tensor]:
    varied = partial(draw_varied_windows, synthetic_share=SYNTHETIC_SHARE if setting.wide else 0.0)
    count = QUICK_WINDOWS if run.quick else setting.source_windows
    draw = varied if setting.varied else draw_windows
    windows = draw(domain.signals(run), count, finished_fault, np.random.default_rng(0))
    return to_tensors(windows, setting.encode, run.device)


@lru_cache(maxsize=8)
def held_out_inputs(run: Run, encode: Encode, domain: Domain) -> tuple[Tensor, Tensor]:
    return to_tensors(domain.test_set(run), encode, run.device)


@lru_cache(maxsize=8)
def _target_inputs(run: Run, encode: Encode, domain: Domain) -> Tensor:
    """From the training recordings. Their labels go no further than this."""
    count = QUICK_WINDOWS if run.quick else TARGET_WINDOWS
    windows = draw_windows(domain.signals(run), count, finished_fault, np.random.default_rng(1))
    return to_tensors(windows, encode, run.device)[0]
