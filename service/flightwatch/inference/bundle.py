"""A bundle: a folder with two ONNX networks and a JSON manifest. Nothing in it is unpickled."""

import hashlib
import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import onnxruntime

from flightwatch.errors import BundleError
from flightwatch.inference.migration import from_format_1
from flightwatch.telemetry.streams import MAX_CUSTOM_CHANNELS
from flightwatch.telemetry.tracks import GRID_RATE_HZ, WINDOW
from flightwatch_models import DEFAULT_BUNDLE

FORMAT_VERSION = 2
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
    """The custom channels that it has learnt, in the order of the autoencoder's table."""
    scaling: dict[str, float]
    """What is normal for each of them."""
    window_thresholds: dict[str, float]
    """By subsystem or custom channel: the autoencoder's evidence that scores 1."""
    thresholds: dict[str, float]
    """By rule: what its limit is multiplied by."""
    airframe_profile: dict[str, float] = field(default_factory=dict)
    """What a bundle of format 1 had measured on one airframe. Empty in any other."""
    input_signature: dict[str, float] = field(default_factory=dict)
    """By channel that the autoencoder reads: how it moved on a fixed flight, when the network was trained."""
    sha256: dict[str, str] = field(default_factory=dict)
    """By file, so that damage is found on loading."""
    format_version: int = FORMAT_VERSION


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    autoencoder: onnxruntime.InferenceSession | None
    classifier: onnxruntime.InferenceSession | None
    """A loaded bundle has both networks. Training and ablations run the engine without one or both."""
    judges: bool = True
    """Without, no rule is judged and only the autoencoder's inputs are worked out, which is twice as fast."""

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
        document = json.loads((folder / MANIFEST_FILE).read_bytes())
        manifest = _parse_manifest(document)
        if document["format_version"] == 1:  # its networks read what this release no longer computes
            folder = DEFAULT_BUNDLE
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
    if version not in (1, FORMAT_VERSION):
        raise ValueError(f"its format version is {version}, and this flightwatch reads 1 to {FORMAT_VERSION}")
    try:
        if version == 1:
            document = from_format_1(document, json.loads((DEFAULT_BUNDLE / MANIFEST_FILE).read_bytes()))
        manifest = Manifest(**document)
        thresholds = [*manifest.thresholds.values(), *manifest.window_thresholds.values()]
        numbers = [*thresholds, *manifest.scaling.values(), *manifest.airframe_profile.values()]
        texts = [manifest.name, *manifest.channels, *manifest.sha256.values()]
        sound = all(map(math.isfinite, numbers)) and all(isinstance(text, str) for text in texts)
    except (TypeError, AttributeError, KeyError) as error:
        raise ValueError(f"{MANIFEST_FILE} has a missing or wrong field ({error})") from error
    if not sound or min(thresholds, default=1) <= 0 or len(manifest.channels) > MAX_CUSTOM_CHANNELS:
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
