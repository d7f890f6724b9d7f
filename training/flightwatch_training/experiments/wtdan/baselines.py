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
from flightwatch.inference.fault_features import WINDOW
from flightwatch_training.models import wtdan_losses as losses
from flightwatch_training.models.wtdan import WIDTH, Layers, Network, new_discriminator
from flightwatch_training.train.wtdan.signals import Signal

TCA_SAMPLES = 300
TCA_COMPONENTS = 30


def standardised(samples: Signal) -> NDArray[np.float32]:
    """The paper's input. A short window is padded with zeros, which take no part in its mean and spread."""
    scaled = (samples - samples.mean()) / (samples.std() or 1.0)
    return np.pad(scaled, (WINDOW - len(samples), 0)).astype(np.float32)


def paper_network() -> Network:
    """Table 2: (batch, WINDOW) -> four convolution blocks -> 512 -> WIDTH."""
    layers: list[nn.Module] = [nn.Unflatten(1, (1, WINDOW))]
    for inputs, outputs, kernel, stride in ((1, 16, 6, 2), (16, 32, 3, 1), (32, 64, 3, 1), (64, 128, 6, 1)):
        layers += [nn.Conv1d(inputs, outputs, kernel, stride), nn.MaxPool1d(3), nn.ReLU()]
    return Network(nn.Sequential(*layers, nn.Flatten(), nn.Linear(512, WIDTH), nn.ReLU()))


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
