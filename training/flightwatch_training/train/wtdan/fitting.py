"""The two stages of training: on the labelled source alone, then jointly with the unlabelled target."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from flightwatch_training.models.wtdan import Layers, Network

Progress = Callable[[float], None]

BATCH = 64
DISCRIMINATOR_PACE = 10
"""Its learning rate over the network's. One that lags is fooled by features that mix up the kinds."""


def pretrain(
    network: Network,
    inputs: Tensor,
    labels: Tensor,
    *,
    steps: int,
    learning_rate: float = 3e-3,
    progress: Progress | None = None,
) -> None:
    def loss(_: float) -> Tensor:
        chosen = torch.randint(len(inputs), (BATCH,))
        return functional.cross_entropy(network(inputs[chosen]), labels[chosen])

    _minimise(loss, [(network, learning_rate)], steps, progress)


def adapt(
    network: Network,
    objective: nn.Module | None,
    inputs: Tensor,
    labels: Tensor,
    target_inputs: Tensor,
    *,
    steps: int,
    learning_rate: float = 3e-4,
    progress: Progress | None = None,
) -> None:
    """`objective` is called as `Adaptation` is. With none, the same budget is spent on the source alone."""
    if objective is None:
        pretrain(network, inputs, labels, steps=steps, learning_rate=learning_rate, progress=progress)
        return
    objective.to(inputs.device)
    batch = BATCH // 2

    def loss(done: float) -> Tensor:
        chosen = torch.randint(len(inputs), (batch,))
        both = network.layers(
            torch.cat([inputs[chosen], target_inputs[torch.randint(len(target_inputs), (batch,))]])
        )
        source, target = (
            Layers(*(layer[:batch] for layer in both)),
            Layers(*(layer[batch:] for layer in both)),
        )
        total: Tensor = functional.cross_entropy(source.logits, labels[chosen]) + objective(
            source, target, done
        )
        return total

    _minimise(
        loss, [(network, learning_rate), (objective, DISCRIMINATOR_PACE * learning_rate)], steps, progress
    )


def _minimise(
    loss: Callable[[float], Tensor],
    learning_rates: Sequence[tuple[nn.Module, float]],
    steps: int,
    progress: Progress | None,
) -> None:
    groups = [{"params": module.parameters(), "lr": rate} for module, rate in learning_rates]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.05, fused=True)
    for step in range(steps):
        done = step / steps
        for group, (_, rate) in zip(optimiser.param_groups, learning_rates, strict=True):
            group["lr"] = rate * min(20 * (step + 1) / steps, 1 - done)
        optimiser.zero_grad()
        torch.autograd.backward(loss(done))
        optimiser.step()
        if progress:
            progress((step + 1) / steps)
