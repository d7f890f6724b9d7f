import shutil
from pathlib import Path

import pytest

from flightwatch.errors import BundleError, FlightwatchError
from flightwatch.inference.bundle import CLASSIFIER_FILE, load_bundle
from flightwatch.inference.rows import READ_RESIDUALS, ROWS
from flightwatch.residuals import vibration
from flightwatch_models import DEFAULT_BUNDLE
from flightwatch_training.data.corpus import (
    DEMO_GROUP,
    deal_folds,
    fold_of,
    shared_labels,
    short_name,
)
from flightwatch_training.train.bundles.default import build_bundles, fold_folders, refit_rules
from flightwatch_training.train.bundles.signature import changed_inputs, input_signature
from flightwatch_training.train.bundles.storing import store_bundle

NETWORK = (DEFAULT_BUNDLE / CLASSIFIER_FILE).read_bytes()


def test_the_demo_flight_never_trained_the_shipped_bundle():
    trained_on = load_bundle().manifest.training_data
    assert len(trained_on) > 50 and f"{DEMO_GROUP}.tlog" not in trained_on


def test_folds_share_no_group_and_lose_no_flight(data):
    labels = shared_labels(data)
    folds = deal_folds(labels, 4, seed=0)
    assert sum(map(len, folds)) == len(labels)
    assert sum(len({label.group for label in fold}) for fold in folds) == len(
        {label.group for label in labels}
    )


def test_the_shipped_bundle_was_trained_on_the_inputs_that_the_code_gives():
    assert changed_inputs(load_bundle().manifest.input_signature, input_signature()) == [], (
        "run `make bundle`"
    )


def test_the_signature_covers_every_residual_that_is_read_and_notices_a_change(monkeypatch):
    trained = load_bundle().manifest.input_signature
    assert {name.split(".")[1] for name in trained if " residual." in name} >= READ_RESIDUALS
    monkeypatch.setattr(vibration, "_QUIET", 1.0)
    assert "copter residual.vibration.0 level" in changed_inputs(trained, input_signature())


def test_each_folds_bundle_is_built_without_its_groups(data, tmp_path):
    labels = [label for label in shared_labels(data) if label.group.startswith("copter/")]
    short = sorted((each for each in labels if (each.onset_s or 0) > 35), key=lambda each: -each.airborne_s)
    by_fold = {fold_of(label): label for label in short}
    labels = [*by_fold.values(), *(label for label in labels if label.group == DEMO_GROUP)]
    out, folds = tmp_path / "bundle", tmp_path / "folds"
    build_bundles(labels, out, folds, NETWORK, seed=3, effort=0.001)
    refit_rules(labels, out, folds)
    manifest = load_bundle(out).manifest
    assert manifest.seed == 3 and manifest.training_data == sorted(map(short_name, by_fold.values()))
    assert manifest.thresholds and set(manifest.window_thresholds) == {
        "custom",
        *(row.subsystem for row in ROWS),
    }
    for fold, folder in enumerate(fold_folders(folds)):
        seen = set(load_bundle(folder).manifest.training_data)
        assert seen == set(manifest.training_data) - {short_name(by_fold[fold])}
    with pytest.raises(FlightwatchError, match="too few groups"):
        build_bundles(labels[:1], out, folds, NETWORK)


def test_a_bundle_is_replaced_whole(tmp_path):
    folder = shutil.copytree(DEFAULT_BUNDLE, tmp_path / "bundle")
    name = store_bundle(folder, load_bundle().manifest, NETWORK, NETWORK)
    assert load_bundle(folder).name == name != load_bundle().name
    assert list(tmp_path.iterdir()) == [folder]


@pytest.mark.parametrize("step", ["write_text", "rename"])
def test_the_old_bundle_outlives_a_failure(tmp_path, monkeypatch, step):
    folder, working = shutil.copytree(DEFAULT_BUNDLE, tmp_path / "bundle"), getattr(Path, step)

    def failing(path, *arguments):
        if "new" in path.parts[-2:]:
            raise OSError(28, "No space left on device")
        return working(path, *arguments)

    monkeypatch.setattr(Path, step, failing)
    with pytest.raises(BundleError, match="No space left"):
        store_bundle(folder, load_bundle().manifest, NETWORK, NETWORK)
    assert load_bundle(folder).name == load_bundle().name and list(tmp_path.iterdir()) == [folder]
