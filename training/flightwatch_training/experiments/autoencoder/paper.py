"""Every table of the wavelet autoencoder, each from networks that never saw the tested group."""

from functools import partial

import numpy as np

from flightwatch.evaluation.labels import Label
from flightwatch_training.data.corpus import FOLDS, fold_of
from flightwatch_training.experiments.autoencoder import alone, baselines, naming, unseen, windows
from flightwatch_training.experiments.autoencoder.figure import draw_curves
from flightwatch_training.experiments.autoencoder.folds import Folds
from flightwatch_training.experiments.autoencoder.windows import Scored
from flightwatch_training.experiments.runner import Run, markdown_table

_PAPER_SETS = ("alfa", "sitl")


def report(run: Run) -> str:
    folds = Folds(run)
    corrupted = run.cached("unseen", partial(unseen.run_trials, folds))
    labelled = run.cached("labelled", partial(unseen.run_labelled, folds))
    namings = [naming.Naming(**row) for row in run.cached("naming", partial(naming.run_trials, folds))]
    sections = {
        "Alone": run.cached("alone", partial(alone.table, folds)),
        "Faults that it never saw": unseen.tables(corrupted, labelled),
        "Localization": naming.table(namings),
        "Faulty windows": run.cached("windows", partial(detection, folds)),
        "Against other models": comparison(folds),
    }
    return "\n\n".join(f"### {title}\n\n{text}" for title, text in sections.items())


def detection(folds: Folds) -> str:
    by_fold: list[list[Scored]] = [[] for _ in range(FOLDS)]
    for label in folds.labels(*_PAPER_SETS):
        by_fold[fold_of(label)] += windows.labelled_windows(label, folds.scores(label))
    parts = {
        f"fold {fold}": windows.thresholded(
            part, (each for other in by_fold if other is not part for each in other)
        )
        for fold, part in enumerate(by_fold)
    }
    pooled = [scored for part in parts.values() for scored in part]
    rows = [
        [name, len(part), sum(bool(fault) for fault, _ in part), *windows.measure(part).cells()]
        for name, part in {"all folds": pooled, **parts}.items()
    ]
    recalls = [
        [
            fault,
            len(hits := [score >= 1 for each, score in pooled if each == fault]),
            f"{100 * np.mean(hits):.0f} %",
        ]
        for fault in sorted({fault for fault, _ in pooled} - {windows.HEALTHY})
    ]
    overall = markdown_table(["", "windows", "faulty", *windows.HEADER], rows)
    return f"{overall}\n\n{markdown_table(['fault', 'windows', 'recall'], recalls)}"


def comparison(folds: Folds) -> str:
    """On one fold. Every model flags the same share of its healthy windows, so only the ranking counts."""
    labels = folds.labels(*_PAPER_SETS)
    models = baselines.Baselines(folds, labels)
    tested: list[Label] = [label for label in labels if fold_of(label) == baselines.TESTED_FOLD]

    def scores(name: str) -> list[Scored]:
        scorer = models.scorer(name)
        scored = [
            window
            for label in tested
            for window in windows.labelled_windows(
                label, ((each, scorer(each)) for each in folds.stretches(label))
            )
        ]
        return windows.thresholded(scored, scored)

    scored = {name: folds.run.cached(f"scores {name}", partial(scores, name)) for name in baselines.NAMES}
    draw_curves(scored, folds.run.out / "autoencoder-curves.png")
    return markdown_table(
        ["", *windows.HEADER], ([name, *windows.measure(part).cells()] for name, part in scored.items())
    )
