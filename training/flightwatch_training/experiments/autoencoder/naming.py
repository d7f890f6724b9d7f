"""Is the first named channel the faulty one, and how far off is the onset?"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from flightwatch.inference.autoencoder import Explanation, WindowScorer
from flightwatch.inference.layout import RESIDUAL_PREFIX
from flightwatch.inference.localization import RECENT_COLUMNS, onset_of
from flightwatch.telemetry.tracks import HOP_S
from flightwatch_training.experiments.autoencoder.folds import Fold
from flightwatch_training.experiments.autoencoder.trials import Trial, draw_trials
from flightwatch_training.experiments.runner import markdown_table

Named = list[tuple[int, int]]
"""Rows, the most suspect first, each with its onset in columns before the newest."""


def by_edges(explanation: Explanation) -> Named:
    return [(row, onset_of(explanation.edges[row])) for row in explanation.ranking]


def by_threshold(explanation: Explanation) -> Named:
    """Rows whose loss has lately been over the threshold, each since that run of columns began."""
    backwards = explanation.loss[:, ::-1]
    peaks = backwards[:, :RECENT_COLUMNS].max(axis=1)
    named = []
    for row in np.argsort(-peaks)[: np.count_nonzero(peaks >= 1)].tolist():
        peak = int(backwards[row, :RECENT_COLUMNS].argmax())
        named.append((row, peak + int(np.argmin(np.append(backwards[row, peak:] >= 1, False))) - 1))
    return named


def by_largest_loss(explanation: Explanation) -> Named:
    backwards = explanation.loss[:, : -RECENT_COLUMNS - 1 : -1]
    return [(row, int(backwards[row].argmax())) for row in np.argsort(-backwards.max(axis=1)).tolist()]


METHODS: dict[str, Callable[[Explanation], Named]] = {
    "Roberts edges": by_edges,
    "loss over its threshold": by_threshold,
    "largest loss, with no threshold": by_largest_loss,
}


@dataclass(frozen=True)
class Outcome:
    method: str
    groups: list[str]
    first_right: bool
    all_right: bool
    """The first names are the faulty channels, in any order."""
    onset_error_s: float | None
    """Of the first name, if it is right."""
    same_when_shuffled: bool


def judge_fold(fold: Fold) -> list[dict[str, Any]]:
    scorer = fold.trained().scorer()
    trials = (trial for label in fold.tested for trial in draw_trials(label))
    return [asdict(outcome) for trial in trials for outcome in judge(trial, scorer)]


def judge(trial: Trial, scorer: WindowScorer) -> Iterator[Outcome]:
    channels, values, fresh, filled = trial.stretch.window(len(trial.stretch))
    order = np.random.default_rng(filled).permutation(len(channels))
    shuffled = [channels[row] for row in order]
    explanation = scorer.explain(channels, values, fresh, filled)
    reordered = scorer.explain(shuffled, values[order], fresh[order], filled)
    ages_s = {fault.channel: fault.age_s for fault in trial.faults}
    for method, name in METHODS.items():
        onsets = _sensors(name(explanation), channels)
        named = list(onsets)[: len(ages_s)]
        is_right = bool(named) and named[0] in ages_s
        yield Outcome(
            method,
            _groups(trial),
            first_right=is_right,
            all_right=set(named) == set(ages_s),
            onset_error_s=abs((onsets[named[0]] + 1) * HOP_S - ages_s[named[0]]) if is_right else None,
            same_when_shuffled=named == list(_sensors(name(reordered), shuffled))[: len(ages_s)],
        )


def tables(outcomes: Sequence[Outcome]) -> str:
    grouped: dict[tuple[str, str], list[Outcome]] = defaultdict(list)
    for outcome in outcomes:
        for group in outcome.groups:
            grouped[group, outcome.method].append(outcome)
    header = ["trials", "first name right", "all names right", "median onset error"]
    whole = [key for key in sorted(grouped, key=lambda key: key[0]) if key[0] in ("one fault", "two faults")]
    parts = [key for key in sorted(grouped) if key not in whole and key[1] == next(iter(METHODS))]
    same = sum(outcome.same_when_shuffled for outcome in outcomes)
    return "\n\n".join(
        [
            markdown_table(["", "method", *header], ([*key, *_cells(grouped[key])] for key in whole)),
            markdown_table(
                ["one fault, Roberts edges", *header], ([key[0], *_cells(grouped[key])] for key in parts)
            ),
            f"With the channels shuffled, {same} of {len(outcomes)} answers stay the same.",
        ]
    )


def _sensors(named: Named, channels: Sequence[str]) -> dict[str, int]:
    """An alert names no residual."""
    return {channels[row]: onset for row, onset in named if not channels[row].startswith(RESIDUAL_PREFIX)}


def _groups(trial: Trial) -> list[str]:
    if len(trial.faults) > 1:
        return ["two faults"]
    (fault,) = trial.faults
    size = (
        [f"size: {'10 to 40' if abs(fault.size) >= 10 else '4 to 10'} units"]
        if fault.kind != "constant"
        else []
    )
    return ["one fault", f"kind: {fault.kind}", f"sensor: {fault.channel.partition('.')[0]}", *size]


def _cells(outcomes: Sequence[Outcome]) -> list[str]:
    errors = [outcome.onset_error_s for outcome in outcomes if outcome.onset_error_s is not None]
    return [
        str(len(outcomes)),
        f"{100 * np.mean([outcome.first_right for outcome in outcomes]):.1f} %",
        f"{100 * np.mean([outcome.all_right for outcome in outcomes]):.1f} %",
        f"{np.median(errors):.2f} s" if errors else "",
    ]
