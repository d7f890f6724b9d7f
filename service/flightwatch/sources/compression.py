"""The bounds on all that is unpacked, and the decompression of a bag's chunks."""

import bz2
import sys
from typing import Any

from flightwatch.errors import SourceError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = [
    "LARGEST_CHUNK",
    "STEP_BYTES",
    "ZSTD_MAGIC",
    "TooLarge",
    "check_chunk",
    "check_growth",
    "decompress",
    "zstd",
]

LARGEST_CHUNK = 64 << 20
STEP_BYTES = 1 << 20
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"

_FREE_BYTES = 64 << 20
_LARGEST_RATIO = 100
"""Flight data packs to between a half and a twentieth."""


class TooLarge(SourceError):
    """A bound was passed. Unlike damage, that ends the reading."""


def check_growth(unpacked: int, packed: int) -> None:
    if unpacked > _FREE_BYTES + _LARGEST_RATIO * packed:
        raise TooLarge(
            f"it unpacks to more than the limit, {_FREE_BYTES >> 20} MB plus {_LARGEST_RATIO} times its size;"
            " if you trust it, unpack it yourself"
        )


def check_chunk(size: int) -> None:
    if size > LARGEST_CHUNK:
        raise TooLarge(
            f"one of its chunks holds more than the limit of {LARGEST_CHUNK >> 20} MB;"
            " write the bag again with smaller chunks, or without its largest topic"
        )


def decompress(method: str, data: bytes) -> bytes:
    """As much as can be had of a chunk that may be cut or damaged."""
    if method in ("", "none"):
        return data
    decompressor, pieces, size = _decompressor(method), [], 0
    try:
        while not decompressor.eof and (piece := decompressor.decompress(data, STEP_BYTES)):
            pieces.append(piece)
            data, size = b"", size + len(piece)
            check_chunk(size)
    except (OSError, RuntimeError, zstd.ZstdError):
        pass
    return b"".join(pieces)


def _decompressor(method: str) -> Any:
    if method == "lz4":
        import lz4.frame  # type: ignore[import-untyped]

        return lz4.frame.LZ4FrameDecompressor()
    if method not in ("bz2", "zstd"):
        raise SourceError(f"its compression, {method[:20]!r}, is not supported")
    return bz2.BZ2Decompressor() if method == "bz2" else zstd.ZstdDecompressor()
