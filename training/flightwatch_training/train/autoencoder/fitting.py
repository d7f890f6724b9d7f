"""The autoencoder's losses, and the loop that lowers them."""

import math
from collections import deque
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from flightwatch_training.models.autoencoder import Autoencoder
from flightwatch_training.train.autoencoder.examples import Batch, Examples

LEARNING_RATE = 8e-3
WEIGHT_DECAY = 0.08
WARM_UP_STEPS = 50
REUSED_AFTER = 24
SHORT_FAULT = 10
"""A fault in fewer patches weighs as much as one in this many, or spikes would never be learnt."""
LABELLED_WEIGHT = 1.0
RECONSTRUCTION_WEIGHT = 0.05
"""Against the suspicion's cross-entropy."""


def reconstruction_loss(miss: Tensor, head_weights: Tensor, known: Tensor) -> Tensor:
    """Eq. 19: the sum over heads of λ_k mean((Y_k - Ŷ_k)²), over the known patches.

    `miss` is Y - Ŷ (row, patch, head), `head_weights` is λ (head,) and `known` is (row, patch).
    """
    return (miss.square() @ head_weights * known).sum() / known.sum()


def suspicion_loss(log_odds: Tensor, faulty: Tensor, known: Tensor) -> Tensor:
    """The binary cross-entropy of "this patch is faulty", over the known patches. All are (row, patch)."""
    boost = (SHORT_FAULT / faulty.sum(dim=1, keepdim=True).clamp(min=1)).clamp(min=1)
    weight = known * torch.where(faulty > 0, boost, 1)
    return (
        functional.binary_cross_entropy_with_logits(log_odds, faulty, weight, reduction="sum") / known.sum()
    )


def labelled_loss(log_odds: Tensor, suspect: Tensor) -> Tensor:
    """A label names a subsystem, not a channel: the sum of -log P(one of the suspects is faulty).

    Both are (window, row, patch). The suspects' odds are added up, for each patch that has any.
    """
    together = log_odds.masked_fill(~suspect, -1e4).logsumexp(dim=1)
    return functional.softplus(-together[suspect.any(dim=1)]).sum()


def fit(
    network: Autoencoder,
    examples: Examples,
    steps: int,
    *,
    shared_rate: float = LEARNING_RATE,
    device: str = "cpu",
    progress: Callable[[float], None] | None = None,
) -> None:
    """Adam with cosine annealing. Making a batch costs as much as learning from it, so each is used twice.

    `shared_rate` is the learning rate of the weights that all channels share.
    """
    network.to(device).train()
    shared = [weight for weight in network.parameters() if weight is not network.identity.weight]
    groups: list[dict[str, Any]] = [
        {"params": shared, "lr": shared_rate, "weight_decay": WEIGHT_DECAY},
        {"params": [network.identity.weight]},
    ]
    optimizer = torch.optim.AdamW(groups, LEARNING_RATE, weight_decay=0, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: _annealed(step, steps))
    made: deque[Batch] = deque(maxlen=REUSED_AFTER)
    for step in range(steps):
        if step % 2 == 0 or len(made) < REUSED_AFTER:
            made.append(batch := examples.batch(device))
        else:
            batch = made[0]
        error, log_odds = network.decode(batch.features, batch.identity, batch.present)
        loss = reconstruction_loss(error - batch.error, network.head_weights, batch.known)
        if network.denoising:
            loss = RECONSTRUCTION_WEIGHT * loss + suspicion_loss(log_odds, batch.faulty, batch.known)
            by_window = (*batch.present.shape, -1)
            labelled = labelled_loss(log_odds.reshape(by_window), batch.suspect.reshape(by_window))
            loss = loss + LABELLED_WEIGHT * labelled / batch.known.sum()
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
