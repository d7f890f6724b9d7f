"""Train the autoencoder, or tune one that is trained, and export it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import torch

from flightwatch.inference.autoencoder import INPUTS, OUTPUTS, UNSEEN, WindowScorer
from flightwatch.inference.bundle import Bundle, Manifest, open_session
from flightwatch.inference.patches import EXTRA_PLANES, PATCHES, Patcher
from flightwatch.inference.wavelets import LEVELS
from flightwatch.telemetry.tracks import GRID_RATE_HZ, WINDOW
from flightwatch_training.models.autoencoder import Autoencoder
from flightwatch_training.train.autoencoder.examples import FAULTY_SHARE, Examples
from flightwatch_training.train.autoencoder.fitting import fit
from flightwatch_training.train.autoencoder.lessons import Lesson
from flightwatch_training.train.autoencoder.stretches import Stretch, channels_of
from flightwatch_training.train.autoencoder.thresholds import evidence_thresholds, score_stretch
from flightwatch_training.train.export import export_onnx
from flightwatch_training.train.seeding import seeded

TRAINING_STEPS = 10_000
WAVELET_THRESHOLD = 1.0


@dataclass(frozen=True)
class Trained:
    """The autoencoder's part of a bundle."""

    onnx: bytes
    channels: list[str]
    scaling: dict[str, float]
    loss_thresholds: dict[str, float] = field(default_factory=lambda: {UNSEEN: 1.0})

    def manifest(self, name: str = "", seed: int = 0, training_data: Sequence[str] = ()) -> Manifest:
        """It has no thresholds for the checks."""
        return Manifest(
            name, seed, list(training_data), GRID_RATE_HZ, WINDOW, self.channels, self.scaling,
            self.loss_thresholds, thresholds={},
        )  # fmt: skip

    def scorer(self) -> WindowScorer:
        return WindowScorer(Bundle(self.manifest(), open_session(self.onnx), None))

    def unit_scorer(self) -> WindowScorer:
        """With every threshold at 1, its scores are the losses themselves."""
        return replace(self, loss_thresholds={UNSEEN: 1.0}).scorer()


def train_autoencoder(
    lessons: Sequence[Lesson],
    left_out: Sequence[Stretch],
    seed: int,
    steps: int = TRAINING_STEPS,
    *,
    levels: int = LEVELS,
    denoising: bool = True,
    device: str = "cpu",
    progress: Callable[[float], None] | None = None,
) -> Trained:
    """`left_out` is healthy, and sets the thresholds."""
    channels = channels_of([lesson.stretch for lesson in lessons])
    scaling = {"wavelet_threshold": WAVELET_THRESHOLD, "wavelet_levels": levels}
    with seeded(seed) as rng:
        network = Autoencoder(Patcher.of(scaling).bands, denoising=denoising)
        examples = Examples(lessons, channels, scaling, rng, FAULTY_SHARE if denoising else 0)
        fit(network, examples, steps, device=device, progress=progress)
    trained = Trained(export_autoencoder(network), channels, scaling)
    scorer = trained.unit_scorer()
    losses = [score_stretch(scorer, stretch) for stretch in left_out]
    return replace(trained, loss_thresholds=evidence_thresholds(left_out, losses))


def export_autoencoder(network: Autoencoder) -> bytes:
    examples = torch.zeros(3, PATCHES, network.bands + EXTRA_PLANES), torch.zeros(3, dtype=torch.int64)
    return export_onnx(network, dict(zip(INPUTS, examples, strict=True)), OUTPUTS)
