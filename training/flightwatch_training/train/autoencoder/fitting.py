"""The autoencoder's losses, and the loop that lowers them."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from flightwatch.inference.patches import FILTERED_PATCHES, NEWEST, PATCHES
from flightwatch_training.models.autoencoder import HEAD_WEIGHTS, Autoencoder
from flightwatch_training.train.autoencoder.examples import Batch, join, to_batch
from flightwatch_training.train.autoencoder.muon import Muon
from flightwatch_training.train.autoencoder.pool import Pool
from flightwatch_training.train.autoencoder.segments import FAULTY, HEALTHY, SUSPECT

LEARNING_RATE = 8e-3
WEIGHT_DECAY = 0.08
WARM_UP_STEPS = 50
_LEAST_MATRIX = 1000
RECONSTRUCTION_WEIGHT = 0.03
"""Against the cross-entropy."""
_PATCH_WEIGHTS = torch.tensor(
    [0.1] * (PATCHES - FILTERED_PATCHES) + [0.5] * (FILTERED_PATCHES - NEWEST) + [1.0] * NEWEST
)
"""The newest second raises the alarm, and the other fine patches date it."""


def reconstruction_loss(miss: Tensor, weights: Tensor) -> Tensor:
    """Eq. 19: the sum over heads of λ_k (Y_k - Ŷ_k)².

    `miss` is (row, patch, head) and `weights` is (row, patch).
    """
    return (miss.square().mul(torch.tensor(HEAD_WEIGHTS)).sum(dim=2) * weights).sum()


def suspicion_loss(log_odds: Tensor, truth: Tensor) -> Tensor:
    """The binary cross-entropy of "this patch is faulty", where that is known. Both are (row, patch)."""
    is_faulty = truth == FAULTY
    weights = (is_faulty | (truth == HEALTHY)) * _PATCH_WEIGHTS
    return functional.binary_cross_entropy_with_logits(log_odds, is_faulty.float(), weights, reduction="sum")


def labelled_loss(log_odds: Tensor, truth: Tensor, windows: Tensor) -> Tensor:
    """A label names a subsystem, not a row: the sum of -log P(one of the suspects is faulty).

    The suspects' odds are added up, for each patch that has any. `windows` (row,) is each row's window.
    """
    rows = (truth == SUSPECT).any(dim=1).nonzero()[:, 0]
    odds = log_odds[rows].clamp(-30, 30).exp() * (truth[rows] == SUSPECT)
    together = odds.new_zeros(int(windows[-1]) + 1, PATCHES).index_add(0, windows[rows], odds)
    return (functional.softplus(-(together + 1e-20).log()) * (together > 0) * _PATCH_WEIGHTS).sum()


def fit(
    network: Autoencoder,
    weights: Iterable[Tensor],
    pools: Sequence[Pool],
    steps: int,
    rng: np.random.Generator,
    progress: Callable[[float], None] | None = None,
) -> None:
    """Lowers the loss by changing these of the network's weights, with cosine annealing."""
    weights = list(weights)
    matrices = [
        weight
        for weight in weights
        if weight.numel() >= _LEAST_MATRIX and weight is not network.identity.weight
    ]
    others = [weight for weight in weights if not any(weight is matrix for matrix in matrices)]
    optimizers: list[torch.optim.Optimizer] = [
        torch.optim.AdamW(others, LEARNING_RATE, weight_decay=0, fused=True)
    ]
    if matrices:
        optimizers.append(Muon(matrices, LEARNING_RATE, WEIGHT_DECAY))
    torch.set_flush_denormal(True)  # the odds of a healthy patch get small enough to slow the processor
    for step in range(steps):
        drawn = [pool.draw(rng) for pool in pools]
        batch = to_batch(join(drawn))
        log_odds, error = network(batch.features, batch.identity, batch.present)
        network.zero_grad()
        torch.autograd.backward(_loss(network, batch, log_odds, error) / len(batch.present), inputs=weights)
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = LEARNING_RATE * _annealed(step, steps)
            optimizer.step()
        if network.denoising:
            alarms = log_odds.detach()[:, -NEWEST:].mean(dim=1).sigmoid() * (batch.truth[:, -1] == HEALTHY)
            for pool, own in zip(pools, alarms.split([len(part.truth) for part in drawn]), strict=True):
                pool.note(own.numpy())
        if progress:
            progress((step + 1) / steps)
    torch.set_flush_denormal(False)


def _loss(network: Autoencoder, batch: Batch, log_odds: Tensor, error: Tensor) -> Tensor:
    if not network.denoising:
        return reconstruction_loss(error, (batch.truth == HEALTHY) * _PATCH_WEIGHTS)
    return (
        RECONSTRUCTION_WEIGHT * reconstruction_loss(error - batch.error, batch.has_error * _PATCH_WEIGHTS)
        + suspicion_loss(log_odds, batch.truth)
        + labelled_loss(log_odds, batch.truth, batch.present.nonzero()[:, 0])
    )


def _annealed(step: int, steps: int) -> float:
    return min(1, (step + 1) / min(WARM_UP_STEPS, steps / 5)) * (1 + math.cos(math.pi * step / steps)) / 2
