import shutil
from pathlib import Path

import pytest

from flightwatch.errors import BundleError, FlightwatchError
from flightwatch.inference.bundle import CLASSIFIER_FILE, load_bundle
from flightwatch_models import DEFAULT_BUNDLE
from flightwatch_training.data.corpus import (
    DEMO_GROUP,
    deal_folds,
    shared_labels,
    short_name,
    training_labels,
)
from flightwatch_training.train.bundles.default import build_bundle
from flightwatch_training.train.bundles.storing import store_bundle

NETWORK = (DEFAULT_BUNDLE / CLASSIFIER_FILE).read_bytes()


def test_the_shipped_bundle_names_only_flights_that_may_train(data):
    trained_on = set(load_bundle().manifest.training_data)
    assert len(trained_on) > 100 and trained_on <= set(map(short_name, training_labels(data)))
    assert f"{DEMO_GROUP}.tlog" not in trained_on


def test_folds_share_no_group_and_lose_no_flight(data):
    labels = shared_labels(data)
    folds = deal_folds(labels, 4, seed=0)
    assert sum(map(len, folds)) == len(labels)
    assert sum(len({label.group for label in fold}) for fold in folds) == len(
        {label.group for label in labels}
    )


def test_a_bundle_is_built_without_the_demo_flight(data, tmp_path):
    groups = ("copter/flight_005", "copter/flight_027", DEMO_GROUP)
    labels = [label for label in shared_labels(data) if label.group in groups]
    name = build_bundle(labels, tmp_path / "bundle", seed=3, effort=0.001)
    manifest = load_bundle(tmp_path / "bundle").manifest
    assert (manifest.name, manifest.seed) == (name, 3)
    assert manifest.training_data == ["copter/flight_005.tlog", "copter/flight_027.tlog"]
    with pytest.raises(FlightwatchError, match="two groups or more"):
        build_bundle(labels[:1], tmp_path / "other", effort=0.001)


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
