import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flightwatch.inference.bundle import load_bundle
from flightwatch.inference.classifier import FaultClassifier, Verdict
from flightwatch.inference.fault_features import FEATURES, MIN_SAMPLES, WINDOW, fault_features
from flightwatch_training.data.injection import Fault, inject


@pytest.fixture(scope="module")
def classifier():
    return FaultClassifier(load_bundle(None).classifier)


def healthy(samples, rate_hz=10, seed=0):
    seconds = np.arange(samples) / rate_hz
    return np.sin(0.4 * seconds + seed) + np.random.default_rng(seed).normal(size=samples)


@pytest.mark.parametrize("rate_hz", [4, 10, 50, 250])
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
    assert [verdict.kind for verdict in classifier.classify(signals)].count(kind) >= 4


@pytest.mark.parametrize("hold", [1, 3])
def test_healthy_and_held_readings_are_normal(classifier, hold):
    signals = [healthy(samples).repeat(hold) for samples in (80, 300, 2000)]
    assert {verdict.kind for verdict in classifier.classify(signals)} == {"normal"}


def test_too_few_finite_samples_give_no_verdict(classifier):
    spike = inject(healthy(300), Fault("instant", 280, 1, 30))
    spike[100] = np.nan
    verdicts = classifier.classify([np.array([]), spike, np.full(50, np.inf), healthy(MIN_SAMPLES - 1)])
    assert verdicts[1].kind == "instant"
    assert 0.5 < verdicts[1].confidence <= 1
    assert [verdicts[0], *verdicts[2:]] == [Verdict("normal", 0.0)] * 3


@given(st.lists(st.floats(-(2.0**50), 2.0**50, width=32), min_size=MIN_SAMPLES, max_size=60))
def test_features_are_finite(values):
    features = fault_features(np.array(values))
    assert features.shape == (FEATURES,)
    assert np.isfinite(features).all()


@given(st.integers(30, 2000), st.sampled_from([1e-6, -1.0, 300.0]), st.floats(-1e3, 1e3))
def test_unit_offset_and_sign_do_not_matter(classifier, samples, scale, offset):
    signal = inject(healthy(samples, seed=samples), Fault("bias", samples - 10, 50, 6))
    plain, changed = classifier.classify([signal, (signal + offset) * scale])
    assert changed.kind == plain.kind
    assert changed.confidence == pytest.approx(plain.confidence, abs=1e-3)


def test_only_the_newest_window_counts():
    signal = healthy(3000)
    assert np.array_equal(fault_features(signal), fault_features(signal[-WINDOW:]))
