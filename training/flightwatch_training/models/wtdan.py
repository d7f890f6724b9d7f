"""The feature extractor, the label classifier and the domain discriminator."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from flightwatch.inference.classifier import KINDS
from flightwatch.inference.fault_features import JUMP_FEATURES, JUMPS, SUMMARY_FEATURES

WIDTH = 128
HIDDEN = 32


class Layers(NamedTuple):
    """What a batch looks like at each layer that adaptation aligns."""

    features: Tensor  # (batch, WIDTH)
    hidden: Tensor  # (batch, HIDDEN)
    logits: Tensor  # (batch, kinds)


class Network(nn.Module):
    """A feature extractor with WIDTH outputs under the paper's label classifier."""

    def __init__(self, extractor: nn.Module) -> None:
        super().__init__()
        self.extractor = extractor
        self.hidden = _dense(WIDTH, HIDDEN)
        self.output = nn.Linear(HIDDEN, len(KINDS))

    def layers(self, inputs: Tensor) -> Layers:
        features = self.extractor(inputs)
        hidden = self.hidden(features)
        return Layers(features, hidden, self.output(hidden))

    def forward(self, inputs: Tensor) -> Tensor:
        return self.layers(inputs).logits


class JumpExtractor(nn.Module):
    """Reads `fault_features`: each jump, then each pair of jumps, pooled so that order does not count.

    Pairs are what tells a bias, which leaves by the step it came in by, from the end of a drift.
    """

    def __init__(self, width: int = 64, pair_width: int = 32) -> None:
        super().__init__()
        self.summary = _dense(SUMMARY_FEATURES, width)
        self.jump = _dense(JUMP_FEATURES - 2, width)
        self.context = nn.Linear(width, width)
        self.jump_again = nn.Linear(width, width)
        self.first = nn.Linear(width, pair_width)
        self.second = nn.Linear(width, pair_width, bias=False)
        self.relation = nn.Linear(6, pair_width, bias=False)
        self.with_partner = _dense(width + pair_width, width)
        self.pooled = _dense(2 * width, WIDTH)

    def forward(self, inputs: Tensor) -> Tensor:
        described = inputs[:, :-SUMMARY_FEATURES].reshape(-1, JUMPS, JUMP_FEATURES)
        summary = self.summary(inputs[:, -SUMMARY_FEATURES:])
        jumps = torch.relu(self.jump_again(self.jump(described[..., 2:])) + self.context(summary)[:, None])
        pairs = self.relation(_relations(described[..., 0], described[..., 1])) + self.second(jumps)[:, None]
        partners = torch.relu(pairs.max(dim=2).values + self.first(jumps))
        jumps = self.with_partner(torch.cat([jumps, partners], dim=-1))
        features: Tensor = self.pooled(torch.cat([jumps.max(dim=1).values, summary], dim=-1))
        return features


def _relations(ages: Tensor, sizes: Tensor) -> Tensor:
    """(batch, jumps) twice -> (batch, jumps, jumps, 6): two jumps' distance, and how well they cancel."""
    gap = ages[:, :, None] - ages[:, None]
    distance = torch.log(gap.abs() + 1)
    first, second = sizes[:, :, None], sizes[:, None]
    left_over = (first + second).abs()
    return torch.stack(
        [
            torch.sign(gap),
            distance - 3,
            (distance - 4).abs(),  # a bias at 10 Hz lasts about e^4 samples
            torch.sign(first * second),
            torch.log(left_over + 0.3),
            3 * left_over / (first.abs() + second.abs() + 0.3),
        ],
        dim=-1,
    )


def new_network() -> Network:
    """The network that ships."""
    return Network(JumpExtractor())


def new_discriminator() -> nn.Module:
    """(batch, WIDTH) -> (batch,): the logit of coming from the source domain."""
    return nn.Sequential(_dense(WIDTH, 64), _dense(64, 32), _dense(32, 8), nn.Linear(8, 1), nn.Flatten(0))


def _dense(inputs: int, outputs: int) -> nn.Module:
    linear = nn.Linear(inputs, outputs)
    nn.init.kaiming_uniform_(linear.weight, nonlinearity="relu")
    return nn.Sequential(linear, nn.ReLU())
