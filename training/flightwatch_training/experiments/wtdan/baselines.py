"""The paper's own network, and the methods that it is compared with."""

import numpy as np
import torch
from numpy.typing import NDArray
from skada import TransferComponentAnalysisAdapter
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import Tensor, nn

from flightwatch.inference.classifier import KINDS
from flightwatch.inference.fault_features import PLANES, WINDOW
from flightwatch_training.data.signals import Signal
from flightwatch_training.models import wtdan_losses as losses
from flightwatch_training.models.wtdan import (
    WIDTH,
    Layers,
    Network,
    as_image,
    convolution_block,
    new_discriminator,
)

TCA_SAMPLES = 300
TCA_COMPONENTS = 30


def standardised(samples: Signal) -> NDArray[np.float32]:
    """The paper's input. A short window is padded with zeros, which take no part in its mean and spread."""
    scaled = (samples - samples.mean()) / (samples.std() or 1.0)
    return np.pad(scaled, (WINDOW - len(samples), 0)).astype(np.float32)[:, None]


class PaperExtractor(nn.Module):
    """Table 2: (batch, WINDOW, planes) -> four convolution blocks -> 512 -> WIDTH."""

    def __init__(self, planes: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            convolution_block(planes, 16, kernel=6, stride=2, pool=3),
            convolution_block(16, 32, kernel=3, pool=3),
            convolution_block(32, 64, kernel=3, pool=3),
            # Without the overlap, the last of 13 columns is dropped, and with it the newest 54 samples.
            convolution_block(64, 128, kernel=6, pool=3, overlap=1),
            nn.Flatten(),
            nn.Linear(512, WIDTH),
            nn.ReLU(),
        )

    def forward(self, planes: Tensor) -> Tensor:
        features: Tensor = self.layers(as_image(planes))
        return features


def paper_network(planes: int = len(PLANES)) -> Network:
    return Network(PaperExtractor(planes))


class Daan(nn.Module):
    """(1 - w) L_global + w mean(L_kind): one discriminator for all samples and one for each predicted kind.

    w = d_global / (d_global + mean(d_kind)), where d = 2 (1 - 2 error) is a discriminator's A-distance,
    averaged over recent batches.
    """

    def __init__(self) -> None:
        super().__init__()
        self.discriminators = nn.ModuleList(new_discriminator() for _ in range(1 + len(KINDS)))
        self.distances = np.ones(1 + len(KINDS))

    def forward(self, source: Layers, target: Layers, progress: float) -> Tensor:
        features = losses.reverse_gradient(
            torch.cat([source.features, target.features]), losses.ramp(progress)
        )
        kinds = torch.cat([source.logits, target.logits]).detach().softmax(dim=1)
        shares = torch.cat([torch.ones_like(kinds[:, :1]), kinds], dim=1).T
        terms, errors = [], []
        for discriminator, share in zip(self.discriminators, shares, strict=True):
            of_source, of_target = discriminator(share[:, None] * features).chunk(2)
            terms.append(losses.domain_loss(of_source, of_target) / 2)
            errors.append(torch.cat([of_source < 0, of_target >= 0]).float().mean().item())
        self.distances += 0.05 * (np.maximum(2 * (1 - 2 * np.array(errors)), 0) - self.distances)
        local = float(self.distances[0] / (self.distances[0] + self.distances[1:].mean()))
        return (1 - local) * terms[0] + local * torch.stack(terms[1:]).mean()


def tca_predictions(source: Tensor, labels: Tensor, target: Tensor, test: Tensor) -> NDArray[np.intp]:
    """Transfer component analysis of a network's features, under a logistic regression."""
    of_source, of_target, of_test = (part.cpu().numpy().astype(float) for part in (source, target, test))
    both = np.concatenate([of_source, of_target])
    domains = np.repeat([1, -1], [len(of_source), len(of_target)])
    adapter = TransferComponentAnalysisAdapter(kernel="linear", n_components=TCA_COMPONENTS)
    components = adapter.fit_transform(both, sample_domain=domains)
    classifier = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    classifier.fit(components[: len(of_source)], labels.cpu().numpy())
    return np.asarray(classifier.predict(adapter.transform(of_test, sample_domain=np.full(len(of_test), -1))))
