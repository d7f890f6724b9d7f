"""Train the autoencoder, export it, and score whole stretches with the export."""

from collections.abc import Callable, Sequence

import numpy as np
import onnxruntime
import torch

from flightwatch.decision.window import accumulate
from flightwatch.inference.autoencoder import INPUTS, MIN_FILLED, OUTPUTS, SCORED_COLUMNS
from flightwatch.inference.patches import NEWEST, PATCHES, PLANES, Floats, Patcher
from flightwatch.inference.rows import IDENTITIES, ROWS, Row
from flightwatch_training.data.stretches import Stretch
from flightwatch_training.models.autoencoder import Autoencoder
from flightwatch_training.train.autoencoder.fitting import fit
from flightwatch_training.train.autoencoder.pool import Pool
from flightwatch_training.train.autoencoder.windows import Cutter
from flightwatch_training.train.export import export_onnx, load_weights
from flightwatch_training.train.seeding import seeded

TRAINING_STEPS = 5000


def train_autoencoder(
    pools: Sequence[Pool],
    seed: int,
    steps: int = TRAINING_STEPS,
    progress: Callable[[float], None] | None = None,
    *,
    start: bytes | None = None,
    denoising: bool = True,
) -> bytes:
    """ONNX. It goes on from the network `start`, if there is one."""
    with seeded(seed) as rng:
        network = Autoencoder(denoising=denoising)
        if start:
            load_weights(network, start)
        fit(network, network.parameters(), pools, steps, rng, progress)
    examples = torch.zeros(3, PATCHES, PLANES), torch.zeros(3, dtype=torch.int64)
    return export_onnx(network, dict(zip(INPUTS, examples, strict=True)), OUTPUTS)


def score_stretch(
    session: onnxruntime.InferenceSession,
    stretch: Stretch,
    rows: Sequence[Row] = ROWS,
    identities: Sequence[int] = IDENTITIES,
) -> Floats:
    """(window, row): the log-odds of each second, as in flight. NaN where a row was not judged in it."""
    log_odds = np.full((len(stretch.scored_ends), len(rows)), np.nan, np.float32)
    places = np.flatnonzero([row.signal.name in stretch.channels for row in rows])
    if not len(places):
        return log_odds
    seconds, identity = iter(log_odds), np.array(identities, np.int64)[places]
    for patches in Cutter(Patcher([rows[place] for place in places.tolist()]), stretch).cut(
        stretch.scored_ends
    ):
        for features, present, current in zip(
            patches.features, patches.is_present, patches.is_judged, strict=True
        ):
            second = next(seconds)
            if present.any():
                (scored,) = session.run(
                    OUTPUTS[:1], {INPUTS[0]: features[present], INPUTS[1]: identity[present]}
                )
                second[places[current]] = scored[current[present], -NEWEST:].sum(axis=1) / NEWEST
    return log_odds


def evidence_of(log_odds: Floats) -> Floats:
    """(window, row), from `score_stretch`."""
    evidence, running = np.zeros_like(log_odds), np.zeros(log_odds.shape[1], np.float32)
    for second, newest in enumerate(log_odds):
        after = accumulate(running, newest, MIN_FILLED + SCORED_COLUMNS * second)
        evidence[second] = running = np.where(np.isnan(newest), running, after)
    return evidence
