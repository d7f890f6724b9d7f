"""Train the classifier that ships, and adapt it to one vehicle."""

from collections.abc import Sequence

import numpy as np
import torch

from flightwatch.errors import FlightwatchError
from flightwatch.inference.fault_features import PLANES, WINDOW
from flightwatch_training.data.signals import Signal, is_usable
from flightwatch_training.models.wtdan import Network, new_network
from flightwatch_training.train.export import export_onnx, load_weights
from flightwatch_training.train.seeding import seeded
from flightwatch_training.train.wtdan.fitting import Progress, adapt, pretrain
from flightwatch_training.train.wtdan.objective import Adaptation, Terms
from flightwatch_training.train.wtdan.windows import draw_varied_windows, draw_windows, live_fault, to_tensors

TRAINING_STEPS = 4000
ADAPTATION_STEPS = 300
WINDOWS_PER_STEP = 15
BEST_TERMS = Terms(mmd=0, entropy=0, balance=1.0)
"""What MMD adds is within the spread, and entropy does harm from simulated flights to real ones."""


def train_classifier(
    signals: Sequence[Signal], seed: int, steps: int = TRAINING_STEPS, progress: Progress | None = None
) -> bytes:
    """ONNX, from healthy signals of any sensors.

    It learns from variations on them and from synthetic signals, then adapts to the signals as they are.
    """
    usable = [signal for signal in signals if is_usable(signal)]
    if not usable:
        raise FlightwatchError("no flight has a sensor that moves for long enough to train the classifier")
    with seeded(seed) as rng:
        network = new_network()
        source = to_tensors(draw_varied_windows(usable, steps * WINDOWS_PER_STEP, live_fault, rng))
        pretrain(network, *source, steps=steps, progress=progress)
        _adapt_to(usable, network, source, min(steps, ADAPTATION_STEPS), rng)
    return export_classifier(network)


def adapt_classifier(
    onnx: bytes,
    target_signals: Sequence[Signal],
    seed: int,
    steps: int = ADAPTATION_STEPS,
    progress: Progress | None = None,
) -> bytes:
    """ONNX, adapted to one vehicle's signals, or as it was if none of them is usable.

    The source domain is synthetic, since the user does not have the flights that trained `onnx`. Faults are
    injected into the target too, or aligning the domains would pull every kind towards "normal", but its
    labels are not used: nobody has said that these flights are healthy.
    """
    usable = [signal for signal in target_signals if is_usable(signal)]
    if not usable:
        return onnx
    with seeded(seed) as rng:
        network = new_network()
        load_weights(network, onnx)
        source = to_tensors(draw_varied_windows([], steps * WINDOWS_PER_STEP, live_fault, rng))
        _adapt_to(usable, network, source, steps, rng, progress)
    return export_classifier(network)


def _adapt_to(
    signals: Sequence[Signal],
    network: Network,
    source: tuple[torch.Tensor, torch.Tensor],
    steps: int,
    rng: np.random.Generator,
    progress: Progress | None = None,
) -> None:
    target, _ = to_tensors(draw_windows(signals, steps * WINDOWS_PER_STEP, live_fault, rng))
    adapt(network, Adaptation(BEST_TERMS), *source, target, steps=steps, progress=progress)


def export_classifier(network: Network) -> bytes:
    return export_onnx(network, {"planes": torch.zeros(2, WINDOW, len(PLANES))}, ["logits"])
