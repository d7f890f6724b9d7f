"""A zip file as a folder: `logs.zip/day 1/a.bin` is the path of a file in it."""

import functools
import os
import zipfile
from pathlib import Path
from typing import BinaryIO, cast

from flightwatch.errors import SourceError
from flightwatch.sources.compression import check_growth

Name = tuple[str, ...]

_FILE, _END, _END_64 = b"PK\3\4", b"PK\5\6", b"PK\6\6"
_MOST_FILES = 20_000
_LARGEST_LISTING = 16 << 20
_ENCRYPTED = 0x1


class Zip:
    def __init__(self, path: Path) -> None:
        self.size = path.stat().st_size
        try:
            self._check_listing(path)
            self._archive = zipfile.ZipFile(path)
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
            raise SourceError("it is a zip file that is cut or damaged") from error
        listed = [entry for entry in self._archive.infolist() if not entry.filename.endswith("/")]
        if len(listed) > _MOST_FILES:
            raise SourceError(f"it holds {len(listed)} files, and the limit for a zip file is {_MOST_FILES}")
        check_growth(sum(entry.file_size for entry in listed), self.size)
        self.files: dict[Name, zipfile.ZipInfo] = {}
        self.folders: dict[Name, dict[str, None]] = {(): {}}
        for number, entry in enumerate(listed, 1):
            parts = entry.filename.replace("\\", "/").split("/")
            name = tuple(part for part in parts if part not in ("", ".", ".."))[-32:] or ("unnamed",)
            if name in self.files:  # a zip file may hold one name twice
                name = (*name[:-1], f"({number}) {name[-1]}")
            self.files[name] = entry
            for depth, part in enumerate(name):
                self.folders.setdefault(name[:depth], {})[part] = None

    @staticmethod
    def _check_listing(path: Path) -> None:
        """zipfile holds the whole listing in memory, at ten times its size."""
        with path.open("rb") as file:
            file.seek(max(file.seek(0, 2) - (1 << 16) - 22, 0))
            tail = file.read()
        # The listing's size is in the end record, or in Zip64's before it.
        at, width = (tail.rfind(_END_64) + 40, 8) if _END_64 in tail[-200:] else (tail.rfind(_END) + 12, 4)
        if _END in tail and int.from_bytes(tail[at : at + width], "little") > _LARGEST_LISTING:
            raise SourceError(f"it holds more than {_MOST_FILES} files, the limit for a zip file")

    def open(self, name: Name) -> BinaryIO:
        entry = self.files.get(name)
        if entry is None:
            raise SourceError("the zip file holds no such file")
        if entry.flag_bits & _ENCRYPTED:
            raise SourceError("it is encrypted; unpack the zip file with its password")
        # zipfile puts no bound on what one read of the other methods gives.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise SourceError("it is zipped by another method than deflate; unpack the zip file")
        try:
            return cast(BinaryIO, self._archive.open(entry))
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
            raise SourceError("its part of the zip file is damaged") from error


def is_zip(head: bytes) -> bool:
    return head.startswith((_FILE, _END))


def locate(path: Path) -> tuple[Zip, Name] | None:
    """The zip file that `path` is or is in, and its name there."""
    holder = next((place for place in (path, *path.parents) if os.path.exists(place)), path)  # noqa: PTH110
    if not os.path.isfile(holder):  # noqa: PTH113 (these two never raise)
        return None
    with holder.open("rb") as file:
        if not is_zip(file.read(4)):
            return None
    status = holder.stat()
    opened = _open(holder.absolute(), (status.st_mtime_ns, status.st_size, os.getpid()))
    return opened, path.relative_to(holder).parts


@functools.lru_cache(maxsize=1)
def _open(path: Path, version: tuple[int, ...]) -> Zip:
    """A forked worker must not share the parent's position in the file, so `version` has the process too."""
    return Zip(path)


def is_folder(path: Path) -> bool:
    if os.path.isdir(path):  # noqa: PTH112
        return True
    found = locate(path)
    return found is not None and found[1] in found[0].folders and found[1] not in found[0].files


def entries(folder: Path) -> list[Path]:
    found = locate(folder)
    return sorted(folder / name for name in found[0].folders[found[1]]) if found else sorted(folder.iterdir())
