import numpy as np
import pytest

from flightwatch.inference.autoencoder import WindowScorer
from flightwatch.inference.patches import AGES, PATCHES, PLANES, WIDTHS, Patcher
from flightwatch.inference.ring import Ring
from flightwatch.inference.rows import custom_rows
from flightwatch.telemetry.tracks import WINDOW
from flightwatch_training.data.stretches import Stretch
from flightwatch_training.train.autoencoder.windows import Cutter
from tests.detection.simulation import default_bundle

NAMES = ["custom.a", "custom.b", "custom.late"]
ROWS = custom_rows(
    NAMES, {"custom.a:centre": 100.0, "custom.a:gain": 0.5, **{f"{name}:least_unit": 0.1 for name in NAMES}}
)


def stretch(length, seed=0):
    rng = np.random.default_rng(seed)
    fresh = rng.random((3, length)) < [[1], [0.3], [0.9]]
    fresh[:, 0], fresh[2, :500] = True, False
    held = np.maximum.accumulate(np.where(fresh, np.arange(length), 0), axis=1)
    values = np.take_along_axis(100 + rng.normal(size=(3, length)), held, axis=1)
    return Stretch(NAMES, np.arange(length) / 10, values.astype(np.float32), fresh)


def in_flight(flight, ends):
    """The patches at each of `ends`. A channel joins the ring with its first sample."""
    ring = Ring()
    scorer = WindowScorer(default_bundle().autoencoder, ROWS, [0] * 3, ring)
    for column in range(len(flight)):
        for row in np.flatnonzero(flight.fresh[:, column]):
            place = ring.add_channel(NAMES[row], "", flight.values[row, 0])
            ring.put(slice(place, place + 1), [flight.values[row, column]])
        ring.advance()
        if column + 1 in ends:
            yield scorer.score().patches


def test_the_patches_cover_the_window():
    assert WIDTHS.sum() == AGES[0] == WINDOW and AGES[-1] == 0


@pytest.mark.parametrize("every", [10, 7, 113])
def test_flight_and_training_cut_the_same_patches_however_often_they_are_read(every):
    flight = stretch(3000)
    ends = np.arange(30, len(flight), every)
    cuts = list(Cutter(Patcher(ROWS), flight).cut(ends))
    trained, present = (
        np.concatenate([getattr(cut, name) for cut in cuts]) for name in ("features", "is_present")
    )
    live = list(in_flight(flight, set(ends.tolist())))
    assert live[0].features.shape == (3, PATCHES, PLANES) and present[0].tolist() == [True, True, False]
    assert np.array_equal([each.is_present for each in live], present)
    np.testing.assert_allclose(
        np.array([each.features for each in live])[present], trained[present], atol=0.01
    )


def test_the_oldest_column_of_the_window_counts_and_the_one_before_does_not():
    def features(age):
        flight = stretch(1500)
        flight.values[0, -age] += 1000
        return next(Cutter(Patcher(ROWS), flight).cut(np.array([1500]))).features

    np.testing.assert_allclose(features(WINDOW + 2), features(WINDOW + 200), atol=1e-4)
    assert np.abs(features(WINDOW) - features(WINDOW + 200)).max() > 0.5


def test_a_wild_value_gives_finite_features_and_is_forgotten():
    flight = stretch(3200)
    wild = flight.copy()
    wild.values[0, 100] = 1e15
    ends = set(range(30, 3201, 10))
    sound, spoilt = ([each.features for each in in_flight(each, ends)] for each in (flight, wild))
    assert np.isfinite(spoilt).all()
    np.testing.assert_allclose(spoilt[-1], sound[-1], atol=0.01)
