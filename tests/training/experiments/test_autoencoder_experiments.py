import pytest

from flightwatch.config import Config
from flightwatch.sources.recordings import read_recording
from flightwatch.telemetry.samples import RECORD_TIME
from flightwatch_training.data.corpus import shared_labels
from flightwatch_training.experiments.autoencoder import folds, landings, paper, windows
from flightwatch_training.experiments.runner import Run


def test_faulty_windows_are_weighted_to_the_papers_share():
    figures = windows.measure([("motor", 2.0)] * 3 + [("motor", 0.5)] + [("", 1.5)] + [("", 0.1)] * 9)
    assert (figures.recall, figures.flagged) == pytest.approx((0.75, 0.1))
    assert figures.precision == pytest.approx(171 * 0.75 / (171 * 0.75 + 2775 * 0.1))


def test_no_fold_is_tested_on_a_group_that_it_saw(data, tmp_path):
    for fold in folds.deal(Run(data, tmp_path)):
        parts = [{label.group for label in part} for part in (fold.fitted, fold.calibrating, fold.tested)]
        assert all(parts) and sum(map(len, parts)) == len(set().union(*parts))


def test_touchdown_is_found_where_the_simulator_saw_it(data):
    hard = [label for label in shared_labels(data) if label.fault == landings.HARD and label.impact_s]
    assert len(hard) == 4
    for label in hard:
        samples = [sample for batch in read_recording(label.path, Config()) for sample in batch.samples]
        offset_s = next(values[0] - time for time, name, values in samples if name == RECORD_TIME)
        assert landings.touchdown_s(samples) + offset_s == pytest.approx(label.onset_s, abs=0.1)


def test_the_quick_run_fills_every_table_and_resumes_without_the_flights(data, tmp_path, monkeypatch):
    report = paper.report(Run(data, tmp_path, quick=True))
    for row in (
        "| all folds |",
        "| SVM |",
        "| plain autoencoder |",
        "| two faults | Roberts",
        "sink rate alone",
    ):
        assert row in report
    monkeypatch.delattr(folds, "read_material")
    assert paper.report(Run(data, tmp_path, quick=True)) == report
