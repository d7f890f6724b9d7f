"""Every table of the wavelet autoencoder's paper, on our flights."""

from collections import defaultdict
from dataclasses import replace
from functools import partial

import numpy as np

from flightwatch_training.experiments.autoencoder import baselines, landings, naming, windows
from flightwatch_training.experiments.autoencoder.figure import draw_curves
from flightwatch_training.experiments.autoencoder.folds import SHIPPED, Fold, Variant, deal
from flightwatch_training.experiments.autoencoder.windows import Scored
from flightwatch_training.experiments.runner import Run, markdown_table

_SHORT = Variant("ours, 3 wavelet levels", steps=2000)
_COPYING = replace(_SHORT, denoising=False, origins=("healthy",))
VARIANTS = (
    replace(_COPYING, name="plain autoencoder", levels=0),
    replace(_COPYING, name="the paper's autoencoder"),
    replace(_SHORT, name="denoising, healthy flights only", origins=("healthy",)),
    replace(_SHORT, name="ours, with no labelled fault", origins=("healthy", "rehearsed")),
    replace(_SHORT, name="ours, no wavelets", levels=0),
    replace(_SHORT, name="ours, 1 wavelet level", levels=1),
    replace(_SHORT, name="ours, 2 wavelet levels", levels=2),
    _SHORT,
    replace(_SHORT, name="ours, 4 wavelet levels", levels=4),
)
"""Each is trained for a fifth of the usual steps, on the first fold alone."""


def report(run: Run) -> str:
    folds = deal(run)
    outcomes = [
        row for fold in folds for row in run.cached(f"naming {fold.number}", partial(naming.judge_fold, fold))
    ]
    calls = run.cached("landings", partial(landings.judge_landings, folds))
    sections = {
        "Detection": _detection(folds),
        "Against other models": _comparison(folds[0]),
        "Localization": naming.tables([naming.Outcome(**row) for row in outcomes]),
        "Hard landings": landings.table([landings.Call(**row) for row in calls]),
    }
    return "\n\n".join(f"### {title}\n\n{text}" for title, text in sections.items())


def _scores(fold: Fold, variant: Variant) -> list[Scored]:
    def compute() -> list[Scored]:
        scorer = fold.trained(variant).scorer()
        return windows.score_fold(fold, lambda window: float(scorer.score(*window).max()))

    return fold.run.cached(f"scores {variant.name} {fold.number}", compute)


def _detection(folds: list[Fold]) -> str:
    by_fold = {f"fold {fold.number + 1}": _scores(fold, SHIPPED) for fold in folds}
    pooled = [scored for part in by_fold.values() for scored in part]
    rows = [
        [name, len(part), sum(bool(fault) for fault, _ in part), *windows.measure(part).cells()]
        for name, part in {"all folds": pooled, **by_fold}.items()
    ]
    found = defaultdict(list)
    for fault, score in sorted(pooled):
        if fault != windows.HEALTHY:
            found[fault].append(score >= 1)
    recalls = [[fault, len(hits), f"{100 * np.mean(hits):.0f} %"] for fault, hits in found.items()]
    overall = markdown_table(["", "windows", "faulty", *windows.HEADER], rows)
    return f"{overall}\n\n{markdown_table(['fault', 'windows', 'recall'], recalls)}"


def _comparison(fold: Fold) -> str:
    classifiers = baselines.Baselines(fold)
    scored = {
        name: fold.run.cached(f"scores {name}", partial(classifiers.score, name)) for name in baselines.NAMES
    }
    for variant in (*(VARIANTS[:1] if fold.run.quick else VARIANTS), SHIPPED):
        scored[variant.name] = _scores(fold, variant)
    drawn = {name: part for name, part in scored.items() if not name.startswith(("ours", "denoising"))}
    draw_curves(drawn, fold.run.out / "autoencoder-curves.png")
    rows = ([name, *windows.measure(part).cells()] for name, part in scored.items())
    return markdown_table(["", *windows.HEADER], rows)
