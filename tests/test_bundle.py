import json
import shutil

import pytest

from flightwatch.errors import BundleError
from flightwatch.inference.bundle import load_bundle
from flightwatch_models import DEFAULT_BUNDLE


def edit_manifest(**changes):
    def edit(folder):
        path = folder / "manifest.json"
        path.write_text(json.dumps({**json.loads(path.read_text()), **changes}))

    return edit


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: (folder / "wtdan.onnx").unlink(), "wtdan.onnx"),
        (lambda folder: (folder / "autoencoder.onnx").write_bytes(b"cut"), "checksum"),
        (lambda folder: (folder / "manifest.json").write_text("{"), "damaged"),
        (edit_manifest(format_version=3), "format version is 3"),
        (edit_manifest(thresholds={"motor": 0}), "out of range"),
        (edit_manifest(rate_hz=50), "grid"),
        (edit_manifest(channels=None), "wrong field"),
    ],
)
def test_a_damaged_bundle_is_refused_with_its_cause(tmp_path, damage, cause):
    folder = shutil.copytree(DEFAULT_BUNDLE, tmp_path / "bundle")
    assert load_bundle(folder).name == load_bundle().name
    damage(folder)
    with pytest.raises(BundleError, match=cause):
        load_bundle(folder)
