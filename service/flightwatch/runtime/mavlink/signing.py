"""MAVLink 2 signing keys."""

import hashlib
import re
from pathlib import Path

from flightwatch.errors import FlightwatchError

_KEY_BYTES = 32
_LARGEST_FILE_BYTES = 1024
_HASH_BYTES = _STAMP_BYTES = 6


def read_key(path: Path) -> bytes:
    """64 hex digits, 32 raw bytes, or a passphrase, which is hashed as ground stations do."""
    try:
        with path.open("rb") as file:
            content = file.read(_LARGEST_FILE_BYTES + 1)
    except OSError as error:
        raise FlightwatchError(f"cannot read the signing key {path}: {error.strerror}") from error
    text = content.decode("utf-8-sig", "surrogateescape").strip()
    if re.fullmatch(r"[0-9a-fA-F]{64}", text):
        return bytes.fromhex(text)
    if text and text.isprintable() and len(content) <= _LARGEST_FILE_BYTES:
        return hashlib.sha256(text.encode()).digest()
    if len(content) == _KEY_BYTES:
        return content
    raise FlightwatchError(f"{path} must hold a passphrase on one line, 64 hex digits or 32 raw bytes")


def signed_at(frame: bytes, key: bytes) -> int | None:
    """The timestamp of a signed frame, or None if another key signed it."""
    signed, digest = frame[:-_HASH_BYTES], frame[-_HASH_BYTES:]
    if hashlib.sha256(key + signed).digest()[:_HASH_BYTES] != digest:
        return None
    return int.from_bytes(signed[-_STAMP_BYTES:], "little")
