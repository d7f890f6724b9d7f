import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flightwatch.inference.bundle import load_bundle
from flightwatch.inference.classifier import CANNOT_TELL, KINDS, FaultClassifier
from flightwatch.inference.fault_features import CENTRE, MIN_SAMPLES, PLANES, WINDOW, fault_features
from flightwatch.inference.growth import drift_probability
from flightwatch_training.data.injection import Fault, inject


@pytest.fixture(scope="module")
def classifier():
    return FaultClassifier(load_bundle(None).classifier)


def healthy(samples, rate_hz=10, seed=0):
    seconds = np.arange(samples) / rate_hz
    return np.sin(0.4 * seconds + seed) + np.random.default_rng(seed).normal(size=samples)


def residual(error, age_s, lag_s=0.7, seed=0):
    """The size of an error that is a function of its age, through a rule's average, at 10 Hz."""
    ages = np.arange(-600, 1) / 10 + age_s
    noisy = error(np.maximum(ages, 0)) * (ages > 0) + 0.1 * np.random.default_rng(seed).normal(size=len(ages))
    return np.abs(np.convolve(noisy, np.exp(-np.arange(300) / (10 * lag_s)) / (10 * lag_s))[: len(ages)])


@pytest.mark.parametrize("rate_hz", [4, 10, 50])
@pytest.mark.parametrize(
    ("kind", "age_s", "duration_s", "size"),
    [
        ("constant", 2, 60, 0),
        ("constant", 2, 60, 15),
        ("bias", 3, 60, -15),
        ("bias", 6, 5, 15),
        ("drift", 16, 15, 30),
        ("instant", 1, 0, 15),
    ],
)
def test_names_running_and_finished_faults_at_any_rate(classifier, rate_hz, kind, age_s, duration_s, size):
    fault = Fault(kind, (40 - age_s) * rate_hz, duration_s * rate_hz or 1, size)
    signals = [inject(healthy(40 * rate_hz, rate_hz, seed), fault) for seed in range(5)]
    assert [classifier.kind_of(signal, 1 / rate_hz, age_s, None)[0] for signal in signals].count(kind) >= 4


@pytest.mark.parametrize("hold", [1, 3])
def test_healthy_and_held_readings_are_normal(classifier, hold):
    signals = [healthy(samples).repeat(hold) for samples in (80, 300, 2000)]
    assert {KINDS[classifier.probabilities(signal).argmax()] for signal in signals} == {"normal"}
    assert {classifier.kind_of(signal, 0.1, 5, None) for signal in signals} == {CANNOT_TELL}


def test_too_few_finite_samples_give_no_kind(classifier):
    for readings in (np.array([]), np.full(50, np.inf), healthy(MIN_SAMPLES - 1)):
        for history in (None, np.array([]), np.full(99, np.nan), np.ones(99)):
            assert classifier.kind_of(readings, 0.1, 2, history) == CANNOT_TELL
    spike = inject(healthy(300), Fault("instant", 280, 1, 30))
    spike[250] = np.nan
    assert classifier.kind_of(spike, 0.1, 2, None)[0] == "instant"


def test_the_end_of_a_fault_whose_start_has_left_the_window_names_nothing(classifier):
    signal = inject(healthy(10_000, 250), Fault("drift", 6000, 3750, 30))
    assert classifier.kind_of(signal[-WINDOW:], 1 / 250, 16, None) == CANNOT_TELL


def test_a_stuck_reading_that_creeps_is_constant(classifier):
    signal = inject(healthy(600, 50), Fault("constant", 500, 100, 0)) + 1e-4 * np.arange(600)
    assert classifier.kind_of(signal, 0.02, 2, None)[0] == "constant"


def test_an_older_fault_is_not_the_one_named(classifier):
    signal = inject(inject(healthy(1000), Fault("instant", 500, 1, 90), 1.4), Fault("bias", 960, 99, 12), 1.4)
    assert classifier.kind_of(signal, 0.1, 4, None)[0] == "bias"


@pytest.mark.parametrize("lag_s", [0.3, 0.7, 2])
@pytest.mark.parametrize(
    ("kind", "error"),
    [
        ("bias", np.ones_like),
        ("bias", lambda age: np.exp(-age / 10)),  # the estimator learns it
        ("bias", lambda age: np.cos(age / 3)),  # a compass offset in a turn
        ("drift", lambda age: age / 20),
        ("drift", lambda age: 1 - np.exp(-age / 15)),  # the estimator follows it
        ("drift", lambda age: np.minimum(age / 20, 1)),
    ],
)
def test_the_residual_names_a_fault_that_the_readings_hide(classifier, kind, error, lag_s):
    history = residual(error, 25, lag_s)
    history[::7] = np.nan
    assert classifier.kind_of(healthy(1024, 50), 0.02, 24, history)[0] == kind


def test_a_step_through_the_slowest_average_is_no_drift():
    assert drift_probability(residual(np.ones_like, 25, lag_s=5), 24) < 0.05


@given(st.lists(st.floats(-1e6, 1e6, width=32) | st.just(np.nan), max_size=300), st.floats(0, 200))
def test_any_residual_gives_a_probability_or_none(values, since_onset_s):
    probability = drift_probability(np.array(values), since_onset_s)
    assert probability is None or 0 <= probability <= 1


@given(st.integers(5, 1000), st.sampled_from([-30, 30]))
def test_a_jump_is_centred_and_upward(start, size):
    changes = fault_features(inject(healthy(WINDOW), Fault("bias", start, WINDOW, size)))[:, 1]
    assert changes.argmax() == CENTRE


@given(st.lists(st.floats(-(2.0**50), 2.0**50, width=32), min_size=MIN_SAMPLES, max_size=60))
def test_features_are_finite(values):
    features = fault_features(np.array(values))
    assert features.shape == (WINDOW, len(PLANES))
    assert np.isfinite(features).all()


@given(st.integers(30, 2000), st.sampled_from([1e-6, -1.0, 300.0]), st.floats(-1e3, 1e3))
def test_unit_offset_and_sign_do_not_matter(classifier, samples, scale, offset):
    signal = inject(healthy(samples, seed=samples), Fault("bias", samples - 10, 50, 6))
    plain, changed = map(classifier.probabilities, (signal, (signal + offset) * scale))
    assert changed == pytest.approx(plain, abs=1e-3)


def test_only_the_newest_window_counts():
    signal = healthy(3000)
    assert np.array_equal(fault_features(signal), fault_features(signal[-WINDOW:]))
