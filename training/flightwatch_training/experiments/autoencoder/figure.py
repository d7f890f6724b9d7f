"""Precision against recall, for each model."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure
from sklearn.metrics import precision_recall_curve

from flightwatch_training.experiments.autoencoder.windows import Scored, weighted

PAPER = (111 / 171, 111 / 316)
"""Recall and precision of the fault class, from its Table 4."""


def draw_curves(scored: Mapping[str, Sequence[Scored]], path: Path) -> None:
    figure = Figure(figsize=(7.5, 4), layout="constrained")
    axes = figure.add_subplot(xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1.02))
    for name, part in scored.items():
        faulty, scores, weights = weighted(part)
        precision, recall, _ = precision_recall_curve(faulty, scores, sample_weight=weights)
        axes.plot(recall, precision, label=name, linewidth=1.2)
    axes.plot(*PAPER, "k*", label="published, on other data")
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(path, dpi=100)
