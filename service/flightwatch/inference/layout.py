"""Which rows the autoencoder makes of a window's channels, and what it knows of each beforehand."""

from collections.abc import Mapping, Sequence

import numpy as np

RESIDUAL_PREFIX = "residual."
STEPS_PREFIX = "residual.steps."
"""The sum of squared steps between a sensor's own samples in each hop: what the hop's mean smooths away."""
CENTRE, GAIN, LEAST_UNIT = ":centre", ":gain", ":least_unit"
"""After a custom channel's name, the keys in the manifest's `scaling` of what training learned about it."""


class Layout:
    """`residual.X` and `residual.steps.X` bear witness to the channel X, and share its row.

    Arrays have an entry for each row, but for `row_of`.
    """

    def __init__(self, channels: Sequence[str], known: Sequence[str], scaling: Mapping[str, float]) -> None:
        places = {name: place for place, name in enumerate(channels)}
        subjects = [name.removeprefix(STEPS_PREFIX).removeprefix(RESIDUAL_PREFIX) for name in channels]
        owners = [
            subject if subject in places else name for subject, name in zip(subjects, channels, strict=True)
        ]
        rows = {name: row for row, name in enumerate(dict.fromkeys(owners))}
        witnesses = [RESIDUAL_PREFIX + name if RESIDUAL_PREFIX + name in places else name for name in rows]
        stepped = [name for name in rows if STEPS_PREFIX + name in places]
        identities = {name: place for place, name in enumerate(known, 1)}

        def learned(key: str) -> list[float]:
            return [scaling.get(name + key, 0.0) for name in rows]

        self.names = list(rows)
        self.row_of = np.array([rows[name] for name in owners], np.intp)
        """By channel."""
        self.signal = np.array([places[name] for name in rows], np.intp)
        self.witness = np.array([places[name] for name in witnesses], np.intp)
        """The channel whose level means something: a residual, or else the signal itself."""
        self.stepped_rows = np.array([rows[name] for name in stepped], np.intp)
        self.steps = np.array([places[STEPS_PREFIX + name] for name in stepped], np.intp)
        """The channel of steps for each of `stepped_rows`."""
        self.identity = np.array([identities.get(name, 0) for name in rows], np.int64)
        """The place in the network's table of channels. 0 stands for any that it has not met."""
        self.centre = np.array(learned(CENTRE), np.float32)
        self.gain = np.array(learned(GAIN), np.float32)
        """Turns the witness's distance from `centre` into a z-score. 0 where no level is normal."""
        self.gain[
            [name.startswith(RESIDUAL_PREFIX) and not name.startswith(STEPS_PREFIX) for name in witnesses]
        ] = 1
        self.least_unit = np.array(learned(LEAST_UNIT), np.float32)
