"""Tells whether the code still works out the inputs that a bundle's autoencoder was trained on."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from flightwatch.config import Config
from flightwatch.inference.patches import PLANES
from flightwatch.sources.recordings import read_recording
from flightwatch.telemetry.samples import AIRFRAME, MODE, Sample
from flightwatch_models import DEMO_FLIGHT
from flightwatch_training.data.material import grid_of
from flightwatch_training.data.stretches import BUILT_IN, stretches_of
from flightwatch_training.train.autoencoder.windows import Cutter

TOLERANCE = 0.03
"""Far more than rounding, and far less than a change of meaning."""


def input_signature() -> dict[str, float]:
    """The mean level and mean step of each input, and the size of each plane, on the demo flight.

    That flight is replayed as the copter that it is and again as a plane, so that every residual runs.
    """
    samples = [sample for batch in read_recording(DEMO_FLIGHT, Config()) for sample in batch.samples]
    signature = {}
    for airframe, flight in (("copter", _with_escs(samples)), ("plane", _as_plane(samples))):
        stretch = max(stretches_of(grid_of(list(flight))), key=len)
        for name, values, fresh in zip(
            stretch.channels, stretch.values.astype(float), stretch.fresh, strict=True
        ):
            if name.startswith(("residual.", "error.", "context.")):
                signature[f"{airframe} {name} level"] = values[fresh].mean()
                signature[f"{airframe} {name} step"] = np.abs(np.diff(values)).mean()
        cuts = Cutter(BUILT_IN, stretch).cut(stretch.scored_ends)
        features = np.concatenate([cut.features[cut.is_present].reshape(-1, PLANES) for cut in cuts])
        signature |= {
            f"{airframe} plane {plane}": size for plane, size in enumerate(np.abs(features).mean(axis=0))
        }
    return {name: float(f"{value:.4g}") for name, value in sorted(signature.items())}


def changed_inputs(trained: Mapping[str, float], present: Mapping[str, float]) -> list[str]:
    """A level near zero is held to a share of its step."""
    return [
        name
        for name in sorted({*trained, *present})
        if not math.isclose(
            trained.get(name, math.nan),
            present.get(name, math.nan),
            rel_tol=TOLERANCE,
            abs_tol=TOLERANCE * trained.get(name.replace(" level", " step"), 0.0),
        )
    ]


def _with_escs(samples: list[Sample]) -> Iterator[Sample]:
    for time, name, values in samples:
        yield time, name, values
        if name == "output":
            yield time, "esc_speed", tuple(1000 * max(drive, 0.0) ** 0.8 for drive in values[:4])


def _as_plane(samples: list[Sample]) -> Iterator[Sample]:
    for time, name, values in samples:
        if name == AIRFRAME:
            values = ("plane",)
        elif name == MODE:
            values = ("AUTO",)
        elif name in ("velocity", "gps_velocity"):
            values = (values[0] + 15, *values[1:])
        if name == "velocity":
            airspeed = math.hypot(*values) + 2 + math.sin(time)
            yield from ((time, "airspeed", (airspeed,)), (time, "pitot", (0.6 * airspeed**2,)))
        if name not in ("airspeed", "pitot"):
            yield time, name, values
