"""The confusion matrices and the t-SNE plot."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure
from numpy.typing import NDArray
from sklearn.manifold import TSNE
from sklearn.metrics import ConfusionMatrixDisplay

from flightwatch.inference.classifier import KINDS
from flightwatch_training.experiments.runner import Run
from flightwatch_training.experiments.wtdan.domains import Transfer
from flightwatch_training.experiments.wtdan.methods import (
    NARROW,
    Method,
    features,
    held_out_inputs,
    source_inputs,
    trained,
)

POINTS = 300
DPI = 80


def draw_confusion(path: Path, results: Mapping[str, tuple[NDArray[np.intp], NDArray[np.intp]]]) -> None:
    """`results` holds the true and the predicted kinds, by method."""
    figure = Figure(figsize=(4.4 * len(results), 4), layout="constrained")
    for place, (name, (truth, predicted)) in enumerate(results.items(), 1):
        axes = figure.add_subplot(1, len(results), place, title=name)
        ConfusionMatrixDisplay.from_predictions(
            truth,
            predicted,
            display_labels=KINDS,
            normalize="true",
            values_format=".0%",
            cmap="Blues",
            colorbar=False,
            ax=axes,
            im_kw={"vmin": 0, "vmax": 1},
        )
    figure.savefig(path, dpi=DPI)


def draw_tsne(path: Path, run: Run, methods: Sequence[Method], transfer: Transfer) -> None:
    figure = Figure(figsize=(4.4 * len(methods), 4.4), layout="constrained")
    for place, method in enumerate(methods, 1):
        sides = (
            source_inputs(run, NARROW, transfer.source),
            held_out_inputs(run, NARROW.encode, transfer.target),
        )
        network = trained(run, NARROW, method, transfer, seed=0)
        seen = features(network, torch.cat([inputs[:POINTS] for inputs, _ in sides])).cpu().numpy()
        points = TSNE(random_state=0, max_iter=250 if run.quick else 500).fit_transform(seen)
        axes = figure.add_subplot(1, len(methods), place, title=f"{method.name}, {transfer.name}")
        axes.set(xticks=[], yticks=[])
        for side, marker, part, (_, labels) in zip(
            ("source", "target"), ".x", np.split(points, 2), sides, strict=True
        ):
            for index, kind in enumerate(KINDS):
                chosen = part[labels[:POINTS].cpu().numpy() == index]
                label = f"{kind}, {side}" if place == 1 else None
                axes.plot(*chosen.T, marker, color=f"C{index}", markersize=4, alpha=0.7, label=label)
    figure.legend(loc="outside right center")
    figure.savefig(path, dpi=DPI)
