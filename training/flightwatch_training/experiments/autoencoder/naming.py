"""Localization: which channel an injected fault is in, and when it began."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import onnxruntime

from flightwatch.inference.autoencoder import MIN_FILLED, SCORED_COLUMNS, WindowScorer
from flightwatch.inference.localization import locate
from flightwatch.inference.patches import Floats
from flightwatch.inference.ring import Ring
from flightwatch.inference.rows import IDENTITIES, ROWS
from flightwatch.telemetry.streams import STREAMS
from flightwatch.telemetry.tracks import HOP_S
from flightwatch_training.data.injection import LENGTHS, Fault, draw_length, draw_size, inject, unit_of
from flightwatch_training.data.material import grid_of
from flightwatch_training.data.sensors import SensorTables
from flightwatch_training.data.stretches import Stretch, stretches_of
from flightwatch_training.experiments.autoencoder.clips import BEFORE_S, FAULT_S, clips
from flightwatch_training.experiments.autoencoder.folds import Folds
from flightwatch_training.experiments.runner import markdown_table

_STREAMS = ("accel", "gyro", "mag", "baro", "airspeed")
_KINDS = list(dict.fromkeys([*LENGTHS, "instant"]))
_AFTER_A_SPIKE_S = 0.5
_CLIPS_A_FLIGHT = 3


@dataclass(frozen=True)
class Naming:
    kind: str
    sensor: str
    size: float
    is_right: bool
    onset_error_s: float


def run_trials(folds: Folds) -> list[dict[str, Any]]:
    return [asdict(each) for each in _trials(folds)]


def _trials(folds: Folds) -> Iterator[Naming]:
    """The window ends as the fault does. Every row competes, whether or not anything raised an alarm."""
    for number, clip in enumerate(clips(folds, folds.labels("alfa", "sitl"), _CLIPS_A_FLIGHT)):
        tables, rng, end_s = SensorTables(clip.samples), clip.rng, clip.onset_s + FAULT_S
        axes = [
            (name, axis)
            for name in _STREAMS
            if tables.is_live(name, clip.onset_s, end_s)
            and STREAMS[name].subsystem not in clip.label.ignored
            and (clip.is_winged or name != "airspeed")
            for axis in range(len(STREAMS[name].channels))
        ]
        if not axes:
            continue
        (stream, axis), kind = axes[rng.integers(len(axes))], _KINDS[number % len(_KINDS)]
        unit = unit_of(tables.between(stream, clip.onset_s - BEFORE_S, end_s)[1][:, axis])
        times_s, values = tables.between(stream, clip.onset_s, end_s)
        length = min(draw_length(kind, rng, len(values) / FAULT_S), len(values))
        fault = Fault(kind, 0, length, draw_size(kind, rng))
        values[:, axis] = inject(values[:, axis], fault, unit)
        tables.write(stream, clip.onset_s, end_s, values)
        until_s = times_s[length - 1] + (_AFTER_A_SPIKE_S if length == 1 else 0)
        last = int(np.flatnonzero(tables.times_s <= until_s + HOP_S)[-1])
        for stretch in stretches_of(grid_of(tables.samples[: last + 1]))[-1:]:
            found = locate(_log_odds(folds.session(clip.label), stretch))
            error_s = abs(stretch.times_s[-1] - HOP_S * (found.onset_column + 0.5) - times_s[0])
            is_right = ROWS[found.ranking[0]].channel == STREAMS[stream].channels[axis]
            yield Naming(kind, stream, abs(fault.size), is_right, float(error_s))


def _log_odds(session: onnxruntime.InferenceSession, stretch: Stretch) -> Floats:
    ring = Ring()
    ring.add_channels(stretch.channels, "", stretch.values[:, 0].tolist())
    scorer = WindowScorer(session, ROWS, IDENTITIES, ring)
    for values, fresh in zip(stretch.values.T.tolist(), stretch.fresh.T.tolist(), strict=True):
        ring.row[:], ring.row_fresh[:] = values, fresh
        ring.advance()
        if ring.columns >= MIN_FILLED and ring.columns % SCORED_COLUMNS == 0:
            scorer.score()
    return scorer.explain()[0]


def table(trials: Sequence[Naming]) -> str:
    parts = {"all": list(trials)}
    parts |= {f"kind: {kind}": [each for each in trials if each.kind == kind] for kind in _KINDS}
    parts |= {f"sensor: {name}": [each for each in trials if each.sensor == name] for name in _STREAMS}
    parts["size: 4 to 10 units"] = [each for each in trials if 0 < each.size < 10]
    parts["size: 10 to 40 units"] = [each for each in trials if each.size >= 10]
    rows = []
    for name, part in parts.items():
        if errors := [each.onset_error_s for each in part if each.is_right]:
            rows.append(
                [
                    name,
                    len(part),
                    f"{100 * len(errors) / len(part):.1f} %",
                    f"{statistics.median(errors):.2f} s",
                ]
            )
    return markdown_table(["", "trials", "first channel right", "median onset error"], rows)
