"""The two stages of training: on the labelled source alone, then jointly with the unlabelled target."""

from collections.abc import Callable, Iterable

import torch
from torch import Tensor, nn
from torch.nn import functional

from flightwatch_training.models.wtdan import Layers, Network

Progress = Callable[[float], None]


def pretrain(
    network: Network,
    inputs: Tensor,
    labels: Tensor,
    *,
    steps: int,
    batch: int = 128,
    learning_rate: float = 5e-3,
    progress: Progress | None = None,
) -> None:
    def loss(_: float) -> Tensor:
        chosen = torch.randint(len(inputs), (batch,))
        return functional.cross_entropy(network(inputs[chosen]), labels[chosen])

    _minimise(loss, network.parameters(), steps, learning_rate, progress)


def adapt(
    network: Network,
    objective: nn.Module,
    inputs: Tensor,
    labels: Tensor,
    target_inputs: Tensor,
    *,
    steps: int,
    batch: int = 64,
    learning_rate: float = 5e-4,
    progress: Progress | None = None,
) -> None:
    """`objective` is called as `Adaptation` is."""
    objective.to(inputs.device)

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

    _minimise(loss, [*network.parameters(), *objective.parameters()], steps, learning_rate, progress)


def _minimise(
    loss: Callable[[float], Tensor],
    parameters: Iterable[nn.Parameter],
    steps: int,
    learning_rate: float,
    progress: Progress | None,
) -> None:
    optimiser = torch.optim.AdamW(parameters, weight_decay=0.05, fused=True)
    for step in range(steps):
        done = step / steps
        optimiser.param_groups[0]["lr"] = learning_rate * min(20 * (step + 1) / steps, 1 - done)
        optimiser.zero_grad()
        torch.autograd.backward(loss(done))
        optimiser.step()
        if progress:
            progress((step + 1) / steps)
