"""Open a log that may be packed as .gz, .xz, .bz2 or .zst, or be in a zip file."""

import bz2
import contextlib
import gzip
import io
import lzma
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, cast

from flightwatch.errors import SourceError
from flightwatch.sources import zips
from flightwatch.sources.compression import STEP_BYTES, ZSTD_MAGIC, TooLarge, check_growth, zstd

SUFFIXES = (".gz", ".xz", ".bz2", ".zst", ".zstd")

_OPENERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b\x08": gzip.open,
    b"\xfd7zXZ\0": lzma.open,
    b"BZh": bz2.open,
    ZSTD_MAGIC: zstd.open,
    b"\x50\x2a\x4d\x18": zstd.open,  # the skippable frame that pzstd starts with
}
_MOST_LAYERS = 2
_LEAST_OF_A_LOG = 1024
_DAMAGE = (EOFError, OSError, MemoryError, lzma.LZMAError, zlib.error, zstd.ZstdError, zipfile.BadZipFile)
_SPARE_DISK_BYTES = 256 << 20


def plain_name(name: str) -> str:
    """In lower case, less the suffixes of packing."""
    name = name.lower()
    while name.endswith(SUFFIXES):
        name = name.rpartition(".")[0]
    return name


class _Stream:
    """The unpacked bytes of a path, from the start."""

    def __init__(self, path: Path, stack: contextlib.ExitStack) -> None:
        self.is_damaged = False
        if in_zip := zips.locate(path):
            archive, name = in_zip
            self._file: Any = stack.enter_context(archive.open(name))
            entry = archive.files[name]
            self._stored_share = min(entry.compress_size, archive.size) / max(entry.file_size, 1)
        elif path.exists() and not path.is_file():
            raise SourceError("it is not a regular file")
        else:
            self._file = stack.enter_context(path.open("rb"))
            self._stored_share = 1.0
        self._outermost = self._file
        self.plain_file: BinaryIO | None = None if in_zip else self._file
        for _ in range(_MOST_LAYERS):
            start = self._attempt(self._file.peek, 8)
            opener = next((opener for magic, opener in _OPENERS.items() if start.startswith(magic)), None)
            if opener is None:
                break
            self._file, self.plain_file = stack.enter_context(opener(self._file)), None

    @property
    def packed_bytes(self) -> int:
        """Of the stored file, how much has been used so far."""
        return int(self._outermost.tell() * self._stored_share)

    def read(self, size: int) -> bytes:
        """Empty at the end, or from where it is cut or damaged."""
        return b"" if self.is_damaged else self._attempt(self._file.read1, size)

    def _attempt(self, read: Callable[[int], bytes], size: int) -> bytes:
        try:
            return read(size)
        except _DAMAGE as error:
            if getattr(error, "errno", None):  # of the disk, not of the data
                raise
            self.is_damaged = True
            return b""


def head_of(path: Path, size: int) -> bytes:
    with contextlib.ExitStack() as stack:
        stream, head = _Stream(path, stack), b""
        while len(head) < size and (piece := stream.read(size - len(head))):
            head += piece
        if stream.is_damaged and len(head) < min(size, _LEAST_OF_A_LOG):
            raise SourceError("it is a packed file that is cut or damaged at its start")
        return head


def is_packed(path: Path) -> bool:
    with contextlib.ExitStack() as stack:
        return _Stream(path, stack).plain_file is None


@contextlib.contextmanager
def open_log(
    path: Path, notices: list[str], while_named: Callable[[Path], object] | None = None
) -> Iterator[BinaryIO]:
    """The file itself, or an unpacked copy that has no name, and so is gone however the process ends.

    `while_named` forces a copy, and may open it by name before anything is written to it.
    """
    with contextlib.ExitStack() as stack:
        stream = _Stream(path, stack)
        if stream.plain_file and not while_named:
            yield stream.plain_file
            return
        copy = stack.enter_context(_scratch_file(while_named))
        room = shutil.disk_usage(tempfile.gettempdir()).free - _SPARE_DISK_BYTES
        while piece := stream.read(STEP_BYTES):
            check_growth(size := copy.tell() + len(piece), stream.packed_bytes)
            if size > max(room, STEP_BYTES):
                raise TooLarge(f"there is no room to unpack it in {tempfile.gettempdir()}; set TMPDIR")
            copy.write(piece)
        if stream.is_damaged:
            notices.append(f"The packing of {path.name} is cut or damaged: its end may be missing or wrong")
        copy.seek(0)
        yield copy


def _scratch_file(while_named: Callable[[Path], object] | None) -> BinaryIO:
    if while_named is None:
        return cast(BinaryIO, tempfile.TemporaryFile())
    descriptor, name = tempfile.mkstemp(prefix="flightwatch-")
    try:
        while_named(Path(name))
    finally:
        Path(name).unlink()
    return io.BufferedRandom(io.FileIO(descriptor, "r+"))
