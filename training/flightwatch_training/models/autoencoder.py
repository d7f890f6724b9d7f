"""The wavelet autoencoder: a CNN along time, self-attention between channels, and a head for each band.

Every weight is shared by all channels, so it takes any number of them in any order.
"""

import torch
from torch import Tensor, nn

from flightwatch.inference.patches import EXTRA_PLANES, PATCHES
from flightwatch.inference.wavelets import LEVELS

HEAD_WEIGHTS = (0.1, 0.35, 0.55, 0.55)
"""The paper's three. A fourth level, which only the experiments use, repeats the last."""
IDENTITIES = 512
STRIDE = 4
FINE_WIDTH = 32
COARSE_WIDTH = 32
WIDTH = 48
ATTENTION_HEADS = 2
SUSPICION_TEMPERATURE = 4.0
"""The log-odds of a fault that multiply the loss by e."""
LARGEST_EXPONENT = 10.0


class Fold(nn.Linear):
    """A convolution whose kernel is its stride: (places, inputs) to (places / stride, outputs).

    As a plain matrix product it runs several times faster than Conv1d, in torch and in onnxruntime.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(STRIDE * inputs, outputs)

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input.reshape(-1, self.in_features))


class Unfold(nn.Linear):
    """The transposed convolution that mirrors `Fold`."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, STRIDE * outputs)

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input).reshape(-1, self.out_features // STRIDE)


class SelfAttention(nn.Module):
    """Multi-head attention between channels, then a full connection, each with a residual connection."""

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.project = nn.Linear(WIDTH, 3 * WIDTH)
        self.merge = nn.Linear(WIDTH, WIDTH)
        self.connect = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH))
        nn.init.zeros_(self.merge.weight)  # each channel is first learnt alone

    def forward(self, tokens: Tensor, present: Tensor | None) -> Tensor:
        windows = 1 if present is None else len(present)
        head_width = WIDTH // ATTENTION_HEADS
        projected = self.project(self.norm(tokens)).reshape(windows, -1, 3 * ATTENTION_HEADS, head_width)
        query, key, value = projected.transpose(1, 2).split(ATTENTION_HEADS, dim=1)
        affinity = query @ key.transpose(2, 3) * head_width**-0.5
        if present is not None:
            affinity = affinity.masked_fill(~present[:, None, None, :], -torch.inf)
        tokens = tokens + self.merge((affinity.softmax(dim=3) @ value).transpose(1, 2).reshape(-1, WIDTH))
        connected: Tensor = tokens + self.connect(tokens)
        return connected


class Autoencoder(nn.Module):
    """With `denoising`, it reconstructs the signal as it would be without a fault, and says how sure it is.

    Without, it is the paper's network: it copies its input through the bottleneck.
    """

    head_weights: Tensor
    weighing: Tensor
    """The head weights, as a matrix that weighs STRIDE patches at once."""

    def __init__(self, bands: int = LEVELS, *, denoising: bool = True) -> None:
        super().__init__()
        self.bands = bands
        self.denoising = denoising
        weights = torch.tensor(HEAD_WEIGHTS[:bands])
        self.register_buffer("head_weights", weights / weights.sum())
        self.register_buffer("weighing", torch.kron(torch.eye(STRIDE), self.head_weights[:, None]))
        self.identity = nn.Embedding(IDENTITIES, WIDTH, padding_idx=0)
        nn.init.zeros_(self.identity.weight)  # a new channel starts out as an unknown one
        self.fold_fine = Fold(bands + EXTRA_PLANES, FINE_WIDTH)
        self.fold_coarse = Fold(FINE_WIDTH, COARSE_WIDTH)
        self.fold_all = Fold(COARSE_WIDTH, WIDTH)
        self.encoder_attention = SelfAttention()
        self.decoder_attention = SelfAttention()
        self.unfold_all = Unfold(WIDTH, COARSE_WIDTH)
        self.unfold_coarse = Unfold(COARSE_WIDTH, FINE_WIDTH)
        self.heads = Unfold(FINE_WIDTH, bands)
        self.suspicion = Unfold(FINE_WIDTH, 1)
        for layer in (self.fold_fine, self.fold_coarse, self.fold_all, self.unfold_all, self.unfold_coarse):
            nn.init.kaiming_normal_(layer.weight, nonlinearity="linear")
        nn.init.constant_(self.suspicion.bias, -2)
        self.miss_weight = nn.Parameter(torch.tensor(0.5))

    def decode(
        self, features: Tensor, identity: Tensor, present: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """The error Y - Ŷ of each head (row, patch, band), and the evidence of a fault (row, patch).

        The evidence is the loss matrix of Eq. 28. With `denoising` a fourth head adds to it, to make the
        log-odds of a fault: a stuck or a shaking sensor is at the right level on average.

        Rows are the channels of one window or, with `present` (window, channel), of several padded ones.
        """
        fine = self.fold_fine(features).relu()
        coarse = self.fold_coarse(fine).relu()
        tokens = self.fold_all(coarse) + self.identity(identity)
        tokens = self.decoder_attention(self.encoder_attention(tokens, present), present)
        decoded = self.unfold_all(tokens)
        decoded = self.unfold_coarse((decoded + coarse if self.denoising else decoded).relu())
        decoded = (decoded + fine if self.denoising else decoded).relu()
        heads = self.heads(decoded).reshape(-1, PATCHES, self.bands)
        error = heads if self.denoising else features[:, :, : self.bands] - heads
        # onnxruntime takes fifty times as long over a product with a vector as over this one.
        miss = (error.abs().reshape(-1, STRIDE * self.bands) @ self.weighing).reshape(-1, PATCHES)
        if not self.denoising:
            return error, miss
        return error, self.miss_weight * miss + self.suspicion(decoded).reshape(-1, PATCHES)

    def forward(self, features: Tensor, identity: Tensor) -> tuple[Tensor, Tensor]:
        """The loss matrix (channel, patch), and the errors that it was made from."""
        error, evidence = self.decode(features, identity)
        return (evidence / SUSPICION_TEMPERATURE).clamp(
            max=LARGEST_EXPONENT
        ).exp() if self.denoising else evidence, error
