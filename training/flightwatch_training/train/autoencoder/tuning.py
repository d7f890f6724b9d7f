"""Tune a trained autoencoder to one airframe, and teach it the user's own channels."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from flightwatch.errors import FlightwatchError
from flightwatch.inference.autoencoder import UNSEEN
from flightwatch.inference.patches import Patcher
from flightwatch.telemetry.streams import MAX_CUSTOM_CHANNELS
from flightwatch_training.models.autoencoder import IDENTITIES, Autoencoder
from flightwatch_training.train.autoencoder.examples import Examples
from flightwatch_training.train.autoencoder.fitting import fit
from flightwatch_training.train.autoencoder.lessons import healthy_lesson
from flightwatch_training.train.autoencoder.norms import learn_norms
from flightwatch_training.train.autoencoder.stretches import Stretch, channels_of, has_custom
from flightwatch_training.train.autoencoder.thresholds import (
    alarm_thresholds,
    evidence_thresholds,
    score_stretch,
)
from flightwatch_training.train.autoencoder.trainer import Trained
from flightwatch_training.train.export import load_weights, replace_weights
from flightwatch_training.train.seeding import seeded

TUNING_STEPS = 600
TUNING_RATE = 1e-4
"""Low, since the faults that the shared weights learnt from are not here to be learnt again."""
CUSTOM_RATE = 8e-4
"""Signals of a new kind need more."""
FOLDS = 3


def tune_autoencoder(
    base: Trained,
    stretches: Sequence[Stretch],
    seed: int,
    steps: int = TUNING_STEPS,
    progress: Callable[[float], None] = lambda _: None,
) -> Trained:
    """There must be two stretches or more.

    A few flights are too precious to split once. Each is scored by a network that was tuned without it,
    those losses set the thresholds, and the network that is kept is tuned on them all.
    """
    folds = min(FOLDS, len(stretches))
    longest_first = sorted(stretches, key=len, reverse=True)

    def tuned(fitted: Sequence[Stretch], round_: int) -> Trained:
        return _tune(base, fitted, seed, steps, lambda done: progress((round_ + done) / (folds + 1)))

    left_out, losses = [], []
    for fold in range(folds):
        others = [stretch for place, stretch in enumerate(longest_first) if place % folds != fold]
        scorer = tuned(others, fold).unit_scorer()
        left_out += longest_first[fold::folds]
        losses += [score_stretch(scorer, stretch) for stretch in longest_first[fold::folds]]

    thresholds = dict(base.loss_thresholds)
    for name, level in evidence_thresholds(left_out, losses).items():
        thresholds[name] = max(level, thresholds.get(name, thresholds[UNSEEN]))
    thresholds |= alarm_thresholds(left_out, losses)
    return replace(tuned(stretches, folds), loss_thresholds=thresholds)


def _tune(
    base: Trained, stretches: Sequence[Stretch], seed: int, steps: int, progress: Callable[[float], None]
) -> Trained:
    channels = base.channels + [name for name in channels_of(stretches) if name not in base.channels]
    scaling = base.scaling | learn_norms(stretches)
    if len(channels) >= IDENTITIES:
        raise FlightwatchError(f"these flights have more than {MAX_CUSTOM_CHANNELS} custom channels in all")
    with seeded(seed) as rng:
        network = Autoencoder(Patcher.of(scaling).bands)
        load_weights(network, base.onnx)
        examples = Examples([healthy_lesson(stretch) for stretch in stretches], channels, scaling, rng)
        fit(
            network,
            examples,
            steps,
            shared_rate=CUSTOM_RATE if has_custom(stretches) else TUNING_RATE,
            progress=progress,
        )
    return Trained(replace_weights(base.onnx, network), channels, scaling)
