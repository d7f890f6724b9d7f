import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flightwatch.evaluation.labels import Label
from flightwatch.history import Grid
from flightwatch_models import DEMO_FLIGHT
from flightwatch_training.data.material import read_material
from flightwatch_training.train.autoencoder.corruption import break_sensor
from flightwatch_training.train.autoencoder.examples import Examples
from flightwatch_training.train.autoencoder.lessons import FAULTY, HEALTHY, SUSPECT, labelled_lesson
from flightwatch_training.train.autoencoder.norms import learn_norms
from flightwatch_training.train.autoencoder.stretches import Stretch, stretches_of
from flightwatch_training.train.autoencoder.thresholds import FLAGGED_SHARE, evidence_thresholds


def label(**columns):
    return Label(DEMO_FLIGHT, "demo", "motor", ("propulsion",), 122.62, None, None, None, None, columns)


def stretch_of(**signals):
    values = np.array(list(signals.values()), np.float32)
    names = [f"custom.{name}" for name in signals]
    return Stretch(names, np.arange(values.shape[1]) / 10, values, np.ones(values.shape, np.bool_))


@pytest.fixture(scope="module")
def lessons():
    return {lesson.origin: lesson for lesson in read_material(label(), rehearsals=1).lessons}


def test_each_take_off_starts_a_stretch_of_the_channels_that_came():
    values = np.tile(np.arange(200, dtype=np.float32), (2, 1))
    values[1, :130] = np.nan
    airborne = np.repeat([False, True, False, True], [10, 60, 30, 100])
    first, second = stretches_of(Grid(["a", "b"], np.arange(200.0), values, ~np.isnan(values), airborne))
    assert (first.channels, len(first), second.channels) == (["a"], 60, ["a", "b"])
    assert second.values[1, :32].tolist() == [130] * 31 + [131]


def test_a_healthy_lesson_ends_before_the_fault(lessons):
    assert 120 < lessons["healthy"].stretch.times_s[-1] < 122.62


def test_a_label_puts_its_subsystems_channels_under_suspicion_from_the_onset(lessons):
    lesson = lessons["labelled"]
    rows, columns = np.nonzero(lesson.truth == SUSPECT)
    assert {lesson.stretch.channels[row] for row in rows} == {"residual.motors", "current"}
    assert lesson.stretch.times_s[columns.min()] == pytest.approx(122.7, abs=0.15)


def test_a_fault_that_comes_with_a_new_trajectory_is_not_learnt_from(lessons):
    assert (
        labelled_lesson(lessons["labelled"].stretch, label(sequence="engine_failure_with_emr_traj")) is None
    )


def test_a_rehearsal_marks_the_columns_that_it_damaged(lessons):
    lesson = lessons["rehearsed"]
    differs = lesson.stretch.values != lesson.clean
    assert differs[lesson.truth == FAULTY].mean() > 0.95
    assert not differs[[name.startswith("attitude") for name in lesson.stretch.channels]].any()
    assert differs[lesson.stretch.channels.index("residual.gyro.x")].any()


def test_only_faulty_rows_have_something_to_undo(lessons):
    scaling = {"wavelet_threshold": 1.0, "wavelet_levels": 3}
    batch = Examples(list(lessons.values()), [], scaling, np.random.default_rng(0)).batch("cpu")
    damaged = batch.faulty.any(dim=1)
    assert batch.features.isfinite().all() and batch.error[damaged].any()
    assert not batch.error[~damaged].any() and not batch.known[~batch.present.ravel()].any()
    assert lessons["healthy"].truth.max() == HEALTHY


@given(st.integers(0, 10**6), st.integers(20, 299), st.sampled_from([1, 4]))
def test_a_drawn_fault_spares_the_past_and_is_held_between_samples(seed, onset, every):
    rng = np.random.default_rng(seed)
    healthy, fresh = rng.normal(size=300).astype(np.float32).repeat(every)[:300], np.arange(300) % every == 0
    signal = healthy.copy()
    span = break_sensor(signal, fresh, onset, 0.0, rng)
    assert np.array_equal(signal[:onset], healthy[:onset]) and not np.diff(signal)[~fresh[1:]].any()
    assert not len(signal[span]) or span.start >= onset


def test_a_band_is_learnt_for_a_steady_channel_and_not_for_one_that_runs_down():
    norms = learn_norms(
        [
            stretch_of(
                steady=np.tile([20, 22, 28, 30], 250), count=[10] * 1000, fuel=np.arange(1000)[::-1] // 100
            )
        ]
    )
    assert (norms["custom.steady:centre"], norms["custom.steady:gain"]) == (25, 0.2)
    assert (norms["custom.count:least_unit"], norms["custom.count:gain"]) == (1, 1)
    assert norms["custom.fuel:least_unit"] == 1 and "custom.fuel:gain" not in norms


def test_the_band_is_wider_where_flights_differ_and_narrows_with_more_of_them():
    flights = [stretch_of(satellites=[count] * 50) for count in (10, 14)]
    spreads = [1 / learn_norms(flights * times)["custom.satellites:gain"] for times in (1, 8)]
    assert spreads == pytest.approx([2 + 16, 2 + 2])


def test_thresholds_flag_the_set_share_of_windows_and_spare_a_restless_channel():
    losses = np.random.default_rng(0).exponential([1, 1, 3], (20_000, 3)).astype(np.float32)
    stretch = stretch_of(a=[0], b=[0], c=[0])
    thresholds = evidence_thresholds([stretch], [losses])
    levels = [thresholds[name] for name in stretch.channels]
    assert (losses > levels).any(axis=1).mean() == pytest.approx(FLAGGED_SHARE, abs=1e-3)
    assert levels[0] < levels[2] == thresholds["*"]
