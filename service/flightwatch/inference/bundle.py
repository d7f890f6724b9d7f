"""A bundle: a folder with two ONNX networks and a JSON manifest. Nothing in it is unpickled."""

import hashlib
import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import onnxruntime

from flightwatch.errors import BundleError
from flightwatch.telemetry.tracks import GRID_RATE_HZ, WINDOW
from flightwatch_models import DEFAULT_BUNDLE

FORMAT_VERSION = 1
MANIFEST_FILE = "manifest.json"
AUTOENCODER_FILE = "autoencoder.onnx"
CLASSIFIER_FILE = "wtdan.onnx"


@dataclass(frozen=True)
class Manifest:
    name: str
    seed: int
    training_data: list[str]
    rate_hz: float
    window: int
    channels: list[str]
    """The grid channels that the autoencoder was trained on, custom ones included."""
    scaling: dict[str, float]
    """The autoencoder's numbers other than thresholds, by name."""
    loss_thresholds: dict[str, float]
    """By channel: the autoencoder's loss that scores 1."""
    thresholds: dict[str, float]
    """By check: the evidence that scores 1."""
    airframe_profile: dict[str, float] = field(default_factory=dict)
    """What is normal for one airframe. Empty in the default bundle."""
    sha256: dict[str, str] = field(default_factory=dict)
    """By file, so that damage is found on loading."""
    format_version: int = FORMAT_VERSION


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    autoencoder: onnxruntime.InferenceSession | None
    classifier: onnxruntime.InferenceSession | None
    """A loaded bundle has both networks. Training and ablations run the engine without one or both."""

    @property
    def name(self) -> str:
        return self.manifest.name


def open_session(model: bytes) -> onnxruntime.InferenceSession:
    """One thread that sleeps between calls: the companion computer has other work."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    options.log_severity_level = 4
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def load_bundle(folder: Path | None = None) -> Bundle:
    folder = folder or DEFAULT_BUNDLE
    try:
        manifest = _parse_manifest(json.loads((folder / MANIFEST_FILE).read_bytes()))
        autoencoder, classifier = (
            _load_network(folder / name, manifest) for name in (AUTOENCODER_FILE, CLASSIFIER_FILE)
        )
    except OSError as error:
        raise BundleError(f"{folder} is not a usable bundle: {error.filename}: {error.strerror}") from error
    except (json.JSONDecodeError, RecursionError) as error:
        raise BundleError(f"{folder} is not a usable bundle: {MANIFEST_FILE} is damaged ({error})") from error
    except ValueError as error:
        raise BundleError(f"{folder} is not a usable bundle: {error}") from error
    return Bundle(manifest, autoencoder, classifier)


def write_bundle(folder: Path, manifest: Manifest, autoencoder: bytes, classifier: bytes) -> None:
    """Fill an existing folder. The manifest comes last, so that a half-written bundle never loads."""
    networks = {AUTOENCODER_FILE: autoencoder, CLASSIFIER_FILE: classifier}
    for name, model in networks.items():
        (folder / name).write_bytes(model)
    digests = {name: hashlib.sha256(model).hexdigest() for name, model in networks.items()}
    (folder / MANIFEST_FILE).write_text(json.dumps({**asdict(manifest), "sha256": digests}, indent=1) + "\n")


def _parse_manifest(document: Any) -> Manifest:
    version = document.get("format_version") if isinstance(document, dict) else None
    if version != FORMAT_VERSION:
        raise ValueError(f"its format version is {version}, and this flightwatch reads {FORMAT_VERSION}")
    try:
        manifest = Manifest(**document)
        thresholds = [*manifest.thresholds.values(), *manifest.loss_thresholds.values()]
        numbers = [*thresholds, *manifest.scaling.values(), *manifest.airframe_profile.values()]
        texts = [manifest.name, *manifest.channels, *manifest.sha256.values()]
        sound = all(map(math.isfinite, numbers)) and all(isinstance(text, str) for text in texts)
    except (TypeError, AttributeError) as error:
        raise ValueError(f"{MANIFEST_FILE} has a missing or wrong field ({error})") from error
    if not sound or any(threshold <= 0 for threshold in thresholds):
        raise ValueError(f"{MANIFEST_FILE} has a value that is out of range")
    if (manifest.rate_hz, manifest.window) != (GRID_RATE_HZ, WINDOW):
        raise ValueError(f"it is not made for a grid of {WINDOW} columns at {GRID_RATE_HZ:g} Hz")
    return manifest


def _load_network(path: Path, manifest: Manifest) -> onnxruntime.InferenceSession:
    model = path.read_bytes()
    if hashlib.sha256(model).hexdigest() != manifest.sha256.get(path.name):
        raise ValueError(f"{path.name} is damaged: its checksum is not the manifest's")
    try:
        return open_session(model)
    except Exception as error:  # onnxruntime's errors share no narrower base class
        raise ValueError(f"onnxruntime cannot load {path.name}: {' '.join(str(error).split())}") from error
