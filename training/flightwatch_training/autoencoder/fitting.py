"""The autoencoder's losses, and the loop that lowers them."""

import math
from collections import deque
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from flightwatch_training.autoencoder.examples import Batch, Examples
from flightwatch_training.autoencoder.network import Autoencoder

LEARNING_RATE = 4e-3
WARM_UP_STEPS = 50
REUSED_AFTER = 24
RECONSTRUCTION_WEIGHT = 0.3
"""Against the suspicion's cross-entropy."""


def reconstruction_loss(miss: Tensor, head_weights: Tensor, real: Tensor) -> Tensor:
    """Eq. 19: the sum over heads of λ_k mean((Y_k - Ŷ_k)²), over the real patches.

    `miss` is Y - Ŷ (row, patch, head), `head_weights` is λ (head,) and `real` is (row, patch).
    """
    return (miss.square() @ head_weights * real).sum() / real.sum()


def suspicion_loss(log_odds: Tensor, faulty: Tensor, real: Tensor) -> Tensor:
    """The mean binary cross-entropy of "this patch is faulty" over the real patches. All are (row, patch)."""
    return functional.binary_cross_entropy_with_logits(log_odds, faulty, real, reduction="sum") / real.sum()


def fit(
    network: Autoencoder,
    examples: Examples,
    steps: int,
    *,
    learning_rate: float = LEARNING_RATE,
    device: str = "cpu",
    progress: Callable[[float], None] | None = None,
) -> None:
    """Adam with cosine annealing. Making a batch costs as much as learning from it, so each is used twice."""
    network.to(device).train()
    optimizer = torch.optim.Adam(network.parameters(), learning_rate, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: _annealed(step, steps))
    made: deque[Batch] = deque(maxlen=REUSED_AFTER)
    for step in range(steps):
        if step % 2 == 0 or len(made) < REUSED_AFTER:
            made.append(batch := examples.batch(device))
        else:
            batch = made[0]
        error, log_odds = network.decode(batch.features, batch.identity, batch.present)
        loss = reconstruction_loss(error - batch.error, network.head_weights, batch.real)
        if network.denoising:
            loss = RECONSTRUCTION_WEIGHT * loss + suspicion_loss(log_odds, batch.faulty, batch.real)
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimizer.step()
        schedule.step()
        if progress:
            progress((step + 1) / steps)
    network.cpu().eval()


def _annealed(step: int, steps: int) -> float:
    return min(1, (step + 1) / WARM_UP_STEPS) * (1 + math.cos(math.pi * step / steps)) / 2
