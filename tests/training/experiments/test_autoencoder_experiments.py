import shutil

import pytest

from flightwatch_models import DEFAULT_BUNDLE
from flightwatch_training.experiments.autoencoder import folds, paper, windows
from flightwatch_training.experiments.runner import Run
from flightwatch_training.train.bundles.default import fold_folders


def test_faulty_windows_are_weighted_to_the_papers_share():
    figures = windows.measure([("motor", 2.0)] * 3 + [("motor", 0.5)] + [("", 1.5)] + [("", 0.1)] * 9)
    assert (figures.recall, figures.flagged) == pytest.approx((0.75, 0.1))
    assert figures.precision == pytest.approx(171 * 0.75 / (171 * 0.75 + 2775 * 0.1))


def test_the_threshold_comes_from_the_other_healthy_windows_alone():
    others = [("", score / 1000) for score in range(1001)] + [("motor", 50.0)] * 100
    assert windows.thresholded([("", 0.985)], others) == [("", pytest.approx(1))]


def test_the_quick_run_fills_every_table_and_resumes_without_the_flights(data, tmp_path, monkeypatch):
    for folder in fold_folders(tmp_path / "folds"):
        shutil.copytree(DEFAULT_BUNDLE, folder)
    run = Run(data, tmp_path, quick=True, bundle=tmp_path / "folds")
    report = paper.report(run)
    for row in ("| all folds |", "| SVM |", "| the paper's autoencoder |", "| unseen families |", "| kind: "):
        assert row in report
    monkeypatch.delattr(folds, "read_takes")
    assert paper.report(run) == report
