"""The wavelet autoencoder: a CNN along time, self-attention between rows, and a head for each band.

Every weight but a row's identity is shared by all rows, so it takes any number of them in any order.
"""

import torch
from torch import Tensor, nn

from flightwatch.inference.patches import PATCHES, PLANES
from flightwatch.inference.rows import FIRST_CUSTOM_IDENTITY
from flightwatch.inference.wavelets import LEVELS
from flightwatch.telemetry.streams import MAX_CUSTOM_CHANNELS

HEAD_WEIGHTS = (0.1, 0.35, 0.55)
STRIDE = 4
FINE_WIDTH = 32
WIDTH = 64
ATTENTION_WIDTH = 24


class Fold(nn.Linear):
    """A convolution whose kernel is its stride: (places, inputs) to (places / stride, outputs).

    As a plain matrix product it runs several times faster than Conv1d, in torch and in onnxruntime.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(STRIDE * inputs, outputs)

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input.reshape(-1, self.in_features))


class SelfAttention(nn.Module):
    """Between the rows of a window, so that one fault's effects on other rows are not blamed on them."""

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.project = nn.Linear(WIDTH, 3 * ATTENTION_WIDTH)
        self.merge = nn.Linear(ATTENTION_WIDTH, WIDTH)
        nn.init.zeros_(self.merge.weight)  # each row is first learnt alone

    def forward(self, tokens: Tensor, present: Tensor | None) -> Tensor:
        projected = self.project(self.norm(tokens))
        if present is not None:
            places = present.flatten().nonzero()[:, 0]
            padded = projected.new_zeros(present.numel(), projected.shape[1]).index_copy(0, places, projected)
            projected = padded.reshape(*present.shape, -1)
        query, key, value = projected.split(ATTENTION_WIDTH, dim=-1)
        affinity = query @ key.transpose(-1, -2) * ATTENTION_WIDTH**-0.5
        if present is not None:
            affinity = affinity - 1e4 * ~present[:, None, :]
        mixed = affinity.softmax(dim=-1) @ value
        merged: Tensor = self.merge(mixed if present is None else mixed.flatten(0, 1).index_select(0, places))
        return merged


class Autoencoder(nn.Module):
    """With `denoising`, it reconstructs the signal as it would be without a fault, and says how sure it is.

    Without, it is the paper's network: it copies its input through the bottleneck.
    """

    is_built_in: Tensor

    def __init__(self, *, denoising: bool = True) -> None:
        super().__init__()
        self.denoising = denoising
        identities = torch.arange(FIRST_CUSTOM_IDENTITY + MAX_CUSTOM_CHANNELS)
        self.register_buffer(
            "is_built_in", ((identities > 0) & (identities < FIRST_CUSTOM_IDENTITY)).float()[:, None]
        )
        self.identity = nn.Embedding(len(identities), STRIDE * FINE_WIDTH, padding_idx=0)
        nn.init.zeros_(self.identity.weight)  # a custom channel starts out as a row of no known kind
        self.fold_fine = Fold(PLANES, FINE_WIDTH)
        self.fold_all = Fold(FINE_WIDTH, WIDTH)
        self.attention = SelfAttention()
        self.connect = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH))
        self.unfold_all = nn.Linear(WIDTH, STRIDE * FINE_WIDTH)
        self.heads = nn.Linear(FINE_WIDTH, STRIDE * LEVELS)
        self.suspicion = nn.Linear(FINE_WIDTH, STRIDE)
        nn.init.constant_(self.suspicion.bias, -3)

    def forward(
        self, features: Tensor, identity: Tensor, present: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """The log-odds of a fault (row, patch), and each head's error Y - Ŷ (row, patch, band).

        A stuck or a shaking sensor is at the right level on average, so the log-odds have their own head.
        The paper's network has none, and gives its loss matrix (Eq. 28) in their place.

        The rows are those of one window or, with `present` (window, row), those of several in turn.
        """
        fine = (self.fold_fine(features).reshape(-1, STRIDE * FINE_WIDTH) + self.identity(identity)).relu()
        tokens = self.fold_all(fine)
        tokens = tokens + self.attention(tokens, present) * nn.functional.embedding(
            identity, self.is_built_in
        )
        decoded = self.unfold_all((tokens + self.connect(tokens.relu())).relu())
        decoded = (decoded + fine if self.denoising else decoded).relu().reshape(-1, FINE_WIDTH)
        heads = self.heads(decoded).reshape(-1, PATCHES, LEVELS)
        if self.denoising:
            return self.suspicion(decoded).reshape(-1, PATCHES), heads
        error = features[:, :, :LEVELS] - heads
        return (error.abs() * torch.tensor(HEAD_WEIGHTS)).sum(dim=2), error
