"""Scores a window with the wavelet autoencoder, and explains the score."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from flightwatch.bundle import Bundle
from flightwatch.detection.localization import Location, locate
from flightwatch.detection.patches import PATCH_OF_COLUMN, Patcher, Patches, norms_of
from flightwatch.errors import BundleError

INPUTS = ("features", "identity")
OUTPUTS = ("loss", "error")
UNSEEN = "*"
"""In the manifest's loss thresholds: any channel that is not named there."""
MIN_FILLED = 30
SCORED_COLUMNS = 10
"""The second since the score before."""
EXPLAINED_COLUMNS = 256

_LARGEST_ERROR = 20.0  # its sinh still fits a float32 when multiplied by a unit


@dataclass(frozen=True)
class Explanation(Location):
    """Each matrix is (channel, column), over the newest real columns."""

    signals: NDArray[np.float32]
    reconstruction: NDArray[np.float32]
    """What the network takes the healthy signals to be, in their own units."""
    loss: NDArray[np.float32]
    """1 is the channel's threshold."""


@dataclass(frozen=True)
class _Rows:
    identity: NDArray[np.int64]
    norms: NDArray[np.float32]
    thresholds: NDArray[np.float32]


class WindowScorer:
    """Windows are (channel, WINDOW), newest column last, of which the last `filled` are real.

    A result depends on that window alone.
    """

    def __init__(self, bundle: Bundle) -> None:
        if bundle.autoencoder is None:
            raise BundleError(f"the bundle {bundle.name} has no autoencoder")
        self._session = bundle.autoencoder
        self._manifest = bundle.manifest
        try:
            self._patcher = Patcher.of(bundle.manifest.scaling)
            self._unseen_threshold = bundle.manifest.loss_thresholds[UNSEEN]
        except KeyError as error:
            raise BundleError(f"the bundle {bundle.name} lacks the autoencoder's settings") from error
        self._channels: list[str] = []
        self._rows = self._describe([])

    def score(
        self, channels: list[str], values: NDArray[np.float32], fresh: NDArray[np.bool_], filled: int
    ) -> NDArray[np.float32]:
        """(channel,): the mean loss of the newest columns, where 1 is the channel's threshold."""
        _, loss, _ = self._run(channels, values, fresh, filled)
        return loss[:, -SCORED_COLUMNS:].sum(axis=1) / (SCORED_COLUMNS * self._rows.thresholds)

    def explain(
        self, channels: list[str], values: NDArray[np.float32], fresh: NDArray[np.bool_], filled: int
    ) -> Explanation:
        patches, loss, error = self._run(channels, values, fresh, filled)
        patch = PATCH_OF_COLUMN[-min(filled, EXPLAINED_COLUMNS) :]
        loss = loss[:, patch] / self._rows.thresholds[:, None]
        # The smoothest head has the most weight in the loss.
        healthy = patches.bands[-1] - np.sinh(error[:, :, -1].clip(-_LARGEST_ERROR, _LARGEST_ERROR))
        return Explanation(
            **vars(locate(loss, channels)),
            signals=values[:, -len(patch) :].copy(),
            reconstruction=healthy[:, patch] * patches.unit[:, None] + patches.centre[:, None],
            loss=loss,
        )

    def _run(
        self, channels: list[str], values: NDArray[np.float32], fresh: NDArray[np.bool_], filled: int
    ) -> tuple[Patches, NDArray[np.float32], NDArray[np.float32]]:
        if channels != self._channels:
            self._channels, self._rows = list(channels), self._describe(channels)
        patches = self._patcher.cut(values, fresh, filled, self._rows.norms)
        loss, error = self._session.run(
            OUTPUTS, {INPUTS[0]: patches.features, INPUTS[1]: self._rows.identity}
        )
        return patches, loss, error

    def _describe(self, channels: list[str]) -> _Rows:
        thresholds = [self._manifest.loss_thresholds.get(name, self._unseen_threshold) for name in channels]
        identity = identities(channels, self._manifest.channels)
        return _Rows(identity, norms_of(channels, self._manifest.scaling), np.array(thresholds, np.float32))


def identities(channels: list[str], known: list[str]) -> NDArray[np.int64]:
    """Each channel's row in the network's table of identities. Row 0 stands for any that it has not met."""
    places = {name: place for place, name in enumerate(known, 1)}
    return np.array([places.get(name, 0) for name in channels], np.int64)
