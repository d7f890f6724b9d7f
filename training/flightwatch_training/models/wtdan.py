"""The feature extractor, the label classifier and the domain discriminator."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from flightwatch.inference.classifier import KINDS
from flightwatch.inference.fault_features import CENTRE, PLANES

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
        features = self.extractor(inputs.float())
        hidden = self.hidden(features)
        return Layers(features, hidden, self.output(hidden))

    def forward(self, inputs: Tensor) -> Tensor:
        return self.layers(inputs).logits


class CentredExtractor(nn.Module):
    """(batch, WINDOW, planes) -> (batch, WIDTH): three convolution blocks, read out in three ways.

    The middle half keeps its order, since what lies before and after the centred jump tells the kinds apart.
    The maximum over the whole window finds a fault that is not the one centred. The samples next to the jump
    bypass the pooling, which would blur a spike into a step.
    """

    NEAR = 8

    def __init__(self) -> None:
        super().__init__()
        self.blocks = nn.Sequential(
            convolution_block(len(PLANES), 16, kernel=4, stride=2, padding=1, pool=4),
            convolution_block(16, 32, kernel=3, padding=1, pool=4),
            convolution_block(32, 32, kernel=3, padding=1, pool=2),
        )
        self.near = _dense((2 * self.NEAR + 1) * len(PLANES), 48)
        self.joined = _dense(32 * 8 + 32 + 48, WIDTH)

    def forward(self, planes: Tensor) -> Tensor:
        columns = self.blocks(as_image(planes))[:, :, 0]  # (batch, 32, 16)
        near = self.near(planes[:, CENTRE - self.NEAR : CENTRE + self.NEAR + 1].flatten(1))
        features: Tensor = self.joined(torch.cat([columns[..., 4:12].flatten(1), columns.amax(2), near], 1))
        return features


def as_image(planes: Tensor) -> Tensor:
    """(batch, samples, planes) -> (batch, planes, 1, samples), channels last: on a CPU it beats Conv1d."""
    return planes[:, None].permute(0, 3, 1, 2)


def convolution_block(
    inputs: int, outputs: int, *, kernel: int, pool: int, stride: int = 1, padding: int = 0, overlap: int = 0
) -> nn.Module:
    """Convolution, max pooling and ReLU along the samples of `as_image`."""
    convolution = nn.Conv2d(inputs, outputs, (1, kernel), (1, stride), (0, padding))
    nn.init.kaiming_uniform_(convolution.weight, nonlinearity="relu")
    return nn.Sequential(convolution, nn.MaxPool2d((1, pool + overlap), (1, pool)), nn.ReLU())


def new_network() -> Network:
    """The network that ships."""
    return Network(CentredExtractor())


def new_discriminator() -> nn.Module:
    """(batch, WIDTH) -> (batch,): the logit of coming from the source domain."""
    return nn.Sequential(_dense(WIDTH, 64), _dense(64, 32), _dense(32, 8), nn.Linear(8, 1), nn.Flatten(0))


def _dense(inputs: int, outputs: int) -> nn.Module:
    linear = nn.Linear(inputs, outputs)
    nn.init.kaiming_uniform_(linear.weight, nonlinearity="relu")
    return nn.Sequential(linear, nn.ReLU())
