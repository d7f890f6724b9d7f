"""Scores a window with the wavelet autoencoder, and explains the score."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from flightwatch.errors import BundleError
from flightwatch.inference.bundle import Bundle
from flightwatch.inference.layout import Layout
from flightwatch.inference.localization import Location, locate
from flightwatch.inference.patches import AGES, PATCH_OF_COLUMN, WIDTHS, Patcher, Patches
from flightwatch.telemetry.streams import CUSTOM_PREFIX

INPUTS = ("features", "identity")
OUTPUTS = ("loss", "error")
UNSEEN = "*"
"""In the manifest's loss thresholds: any channel that is not named there."""
MIN_FILLED = 30
SCORED_COLUMNS = 10
"""The second since the score before."""
EXPLAINED_COLUMNS = 256

_NEWEST = ((AGES <= SCORED_COLUMNS) / SCORED_COLUMNS).astype(np.float32)
_FADING = WIDTHS * np.exp(-AGES / 80) * (AGES <= 128)
_LASTING = (1.4 * _FADING / _FADING.sum()).astype(np.float32)
"""A healthy channel's loss comes in bursts, so one that stays up for ten seconds counts for more."""
_LARGEST_ERROR = 20.0  # its sinh still fits a float32 when multiplied by a unit


@dataclass(frozen=True)
class Explanation(Location):
    """Each matrix is (channel, column), over the newest real columns."""

    signals: NDArray[np.float32]
    reconstruction: NDArray[np.float32]
    """What the network takes the healthy signals to be, in their own units."""
    loss: NDArray[np.float32]
    """1 is the channel's threshold."""


class WindowScorer:
    """Windows are (channel, column), newest column last, of which the last `filled` are real.

    A result depends on that window alone. A channel and its residual share one loss.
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
        self._adopt([])

    def score(
        self, channels: list[str], values: NDArray[np.float32], fresh: NDArray[np.bool_], filled: int
    ) -> NDArray[np.float32]:
        """(channel,): the newest or the lasting loss, whichever is higher. 1 is the channel's threshold."""
        _, loss, _ = self._run(channels, values, fresh, filled)
        worse: NDArray[np.float32] = np.maximum(loss @ _NEWEST, loss @ (_LASTING * (filled >= AGES)))
        return (worse / self._thresholds)[self._layout.row_of]

    def explain(
        self, channels: list[str], values: NDArray[np.float32], fresh: NDArray[np.bool_], filled: int
    ) -> Explanation:
        patches, loss, error = self._run(channels, values, fresh, filled)
        row_of, patch = self._layout.row_of, PATCH_OF_COLUMN[-min(filled, EXPLAINED_COLUMNS) :]
        loss = (loss[:, patch] / self._thresholds[:, None])[row_of]
        # The smoothest head has the most weight in the loss.
        healthy = patches.bands[-1] - np.sinh(error[:, :, -1].clip(-_LARGEST_ERROR, _LARGEST_ERROR))
        reconstruction = np.zeros_like(loss)  # as a healthy residual is
        reconstruction[self._layout.signal] = (
            healthy[:, patch] * patches.unit[:, None] + patches.centre[:, None]
        )
        return Explanation(
            **vars(locate(loss, channels)),
            signals=values[:, -len(patch) :].copy(),
            reconstruction=reconstruction,
            loss=loss,
        )

    def _run(
        self, channels: list[str], values: NDArray[np.float32], fresh: NDArray[np.bool_], filled: int
    ) -> tuple[Patches, NDArray[np.float32], NDArray[np.float32]]:
        if channels != self._channels:
            self._adopt(channels)
        patches = self._patcher.cut(values, fresh, filled, self._layout)
        inputs = {INPUTS[0]: patches.features, INPUTS[1]: self._layout.identity}
        loss, error = self._session.run(OUTPUTS, inputs)
        # A user's channel may be a setting or a count, which the network would take for a stuck sensor.
        loss[patches.at_rest & self._is_custom] = 0
        return patches, loss, error

    def _adopt(self, channels: list[str]) -> None:
        self._channels: list[str] = list(channels)
        self._layout = Layout(channels, self._manifest.channels, self._manifest.scaling)
        known = self._manifest.loss_thresholds
        thresholds = [known.get(name, self._unseen_threshold) for name in self._layout.names]
        self._thresholds = np.array(thresholds, np.float32)
        self._is_custom = np.array([name.startswith(CUSTOM_PREFIX) for name in self._layout.names], np.bool_)
