"""Put a bundle in its folder, whole or not at all."""

import hashlib
import os
import tempfile
from dataclasses import replace
from pathlib import Path

from flightwatch.errors import BundleError
from flightwatch.inference.bundle import (
    AUTOENCODER_FILE,
    CLASSIFIER_FILE,
    MANIFEST_FILE,
    Manifest,
    write_bundle,
)

_BUNDLE_FILES = {MANIFEST_FILE, AUTOENCODER_FILE, CLASSIFIER_FILE}


def check_destination(folder: Path) -> None:
    """Find out before training, not after, that the bundle would have nowhere to go."""
    try:
        folder = folder.resolve()
        held = {path.name for path in folder.iterdir()} if folder.exists() else set()
        if foreign := sorted(held - _BUNDLE_FILES):
            raise BundleError(
                f"{folder} holds {foreign[0]!r}, which is no part of a bundle: name a new folder"
            )
        if held and (os.path.ismount(folder) or folder == Path.cwd()):
            raise BundleError(f"{folder} is in use and cannot be replaced in one step: name a new folder")
        written = next(path for path in (folder.parent if held else folder, *folder.parents) if path.exists())
        tempfile.TemporaryFile(dir=written).close()
    except OSError as error:
        raise BundleError(f"cannot write a bundle to {folder}: {error.strerror}") from error


def store_bundle(folder: Path, manifest: Manifest, autoencoder: bytes, classifier: bytes) -> str:
    """Returns the bundle's name: the manifest's, and a digest that tells it from any other.

    A bundle that is already there stays until the new one is complete.
    """
    digest = hashlib.sha256(repr(manifest).encode() + autoencoder + classifier).hexdigest()
    manifest = replace(manifest, name=f"{manifest.name}-{digest[:8]}")
    check_destination(folder)
    folder = folder.resolve()
    try:
        if folder.is_dir() and not any(folder.iterdir()):
            write_bundle(folder, manifest, autoencoder, classifier)  # it may be a mount point
            return manifest.name
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".flightwatch-", dir=folder.parent) as scratch:
            new, old = Path(scratch, "new"), Path(scratch, "old")
            new.mkdir()
            write_bundle(new, manifest, autoencoder, classifier)
            for path in new.iterdir():
                with path.open("r+b") as file:
                    os.fsync(file.fileno())
            try:
                if folder.exists():
                    folder.rename(old)
                new.rename(folder)
            finally:
                if old.exists() and not folder.exists():
                    old.rename(folder)
    except OSError as error:
        raise BundleError(f"cannot write a bundle to {folder}: {error.strerror}") from error
    return manifest.name
