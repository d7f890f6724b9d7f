"""The terms of WTDAN's loss. Equation numbers are the paper's."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional


def ramp(progress: float) -> float:
    """Eq. 27: 2 / (1 + exp(-10 p)) - 1, which lets adaptation in as training goes from p = 0 to 1."""
    return 2 / (1 + math.exp(-10 * progress)) - 1


def reverse_gradient(values: Tensor, strength: float) -> Tensor:
    """Eq. 25-26: the same values, whose gradient is multiplied by -strength."""
    fixed = values.detach()
    return fixed - strength * (values - fixed)


def entropy(logits: Tensor) -> Tensor:
    """Eq. 14's target term: the mean of -sum(p log p). (batch, kinds) -> ()."""
    logs = logits.log_softmax(dim=1)
    return -(logs.exp() * logs).sum(dim=1).mean()


def source_weights(source_logits: Tensor) -> Tensor:
    """Eq. 16-17: -log D, less the batch's least, so target-like samples weigh most. No gradient.

    The mean is 1 and not the greatest, as in Eq. 17, or the target would outweigh the whole source.
    (batch,) of the discriminator's logits -> (batch,).
    """
    weights = -functional.logsigmoid(source_logits.detach())
    weights = weights - weights.min()
    return weights / weights.mean() if weights.any() else torch.ones_like(weights)


def domain_loss(source_logits: Tensor, target_logits: Tensor, weights: Tensor | float = 1.0) -> Tensor:
    """Eq. 15 and 18 as binary cross-entropy: -mean(w log D(source)) - mean(log(1 - D(target)))."""
    source = weights * functional.logsigmoid(source_logits)
    return -source.mean() - functional.logsigmoid(-target_logits).mean()


def imbalance(logits: Tensor) -> Tensor:
    """sum(m log(K m)), for the mean prediction m over K kinds: 0 when all are equally common.

    Entropy alone is content to call a rough but healthy sensor faulty, so long as it is sure.
    (batch, K) -> ().
    """
    mean = logits.softmax(dim=1).mean(dim=0)
    return torch.xlogy(mean, len(mean) * mean).sum()


class MultiKernelMmd(nn.Module):
    """Eq. 6-13: the squared MMD under k = sum(beta_u exp(-|x - y|^2 / (c_u m))).

    m is the mean squared distance between two samples of the batch. beta is a softmax, so it stays convex,
    and its gradient is reversed: it learns to maximise what the network minimises (Eq. 11).
    (sources, width), (targets, width) -> ().
    """

    def __init__(self, bandwidths: tuple[float, ...] = (0.25, 0.5, 1.0, 2.0, 4.0)) -> None:
        super().__init__()
        self.bandwidths = bandwidths
        self.kernel_logits = nn.Parameter(torch.zeros(len(bandwidths)))

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        both = torch.cat([source, target])
        norms = both.square().sum(dim=1)
        distances = (norms[:, None] + norms - 2 * both @ both.T).clamp(min=0)
        typical = distances.detach().sum() / (len(both) * (len(both) - 1)) + 1e-12
        kernels = torch.exp(distances / (-typical * both.new_tensor(self.bandwidths))[:, None, None])
        sides = both.new_tensor([1 / len(source)] * len(source) + [-1 / len(target)] * len(target))
        return (kernels @ sides @ sides) @ reverse_gradient(self.kernel_logits, 1.0).softmax(dim=0)
