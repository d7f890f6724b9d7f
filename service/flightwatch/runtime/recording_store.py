"""The folder of recordings: their names, and which of them go when room is short."""

import calendar
import contextlib
import errno
import functools
import json
import logging
import os
import re
import shutil
import stat
import time
from dataclasses import dataclass
from io import FileIO
from pathlib import Path

from flightwatch.sources import recorded

INDEX_VERSION = 1

_ALARM = "-alarm"
_STAMP = "%Y%m%dT%H%M%SZ"
_NAME = re.compile(rf"(\d{{5,9}})-(\d{{8}}T\d{{6}}Z)({_ALARM})?\.(?:tlog|fwrec)")
_LONGEST_RECORDING_S = 86400

log = logging.getLogger(__name__)


@dataclass(frozen=True, order=True)
class _Recording:
    """Sorts in the order of eviction."""

    alarm: bool
    number: int
    size: int
    path: Path


class RecordingStore:
    """An index beside the folder names the files that we wrote. No other file is counted or deleted.

    Recordings are numbered, since the wall clock cannot be trusted.
    """

    def __init__(self, folder: Path, cap_bytes: int, floor_bytes: int) -> None:
        """`floor_bytes` is the free space to leave on the disk."""
        self.folder, self.cap_bytes, self._floor_bytes = folder, cap_bytes, floor_bytes
        self._index = folder.with_suffix(".json")

    def new_path(self, suffix: str) -> Path:
        self.folder.mkdir(parents=True, exist_ok=True)
        names = filter(None, (_NAME.match(path.name) for path in self.folder.iterdir()))
        number = max((int(name[1]) for name in names), default=0) + 1
        return self.folder / f"{number:05}-{time.strftime(_STAMP, time.gmtime())}{suffix}"

    def create(self, path: Path) -> FileIO:
        self._save_index(path.name)
        file = FileIO(path, "x")
        _sync(self.folder)
        return file

    def mark_alarm(self, path: Path) -> Path:
        marked = path.with_stem(path.stem + _ALARM)
        if path.stem.endswith(_ALARM) or not path.exists() or marked.exists():
            return path
        self._save_index(marked.name)  # both names are listed while a power cut could leave either
        path.rename(marked)
        self._save_index()
        return marked

    def make_room(self, size: int, writing: Path) -> None:
        """Deletes nothing unless that makes room enough."""
        recordings = sorted(self._recordings())
        over_cap = sum(recording.size for recording in recordings) + size - self.cap_bytes
        under_floor = self._floor_bytes + size - shutil.disk_usage(self.folder).free
        excess = max(over_cap, under_floor)
        evictable = [recording for recording in recordings if recording.path != writing]
        floor, cap = f"{self._floor_bytes / 1e6:.0f} MB", f"{self.cap_bytes / 1e6:g} MB"
        if excess > sum(recording.size for recording in evictable):
            if under_floor > over_cap:
                raise OSError(errno.ENOSPC, f"under {floor} of the disk is free")
            raise OSError(errno.EDQUOT, f"the cap of {cap} is too small")
        purpose = f"leave {floor} of the disk free" if under_floor > over_cap else f"stay under {cap}"
        for recording in evictable:
            if excess <= 0:
                break
            recording.path.unlink(missing_ok=True)
            self._written.remove(recording.path.name)
            log.info("Deleted %s (%.1f MB) to %s", recording.path, recording.size / 1e6, purpose)
            excess -= recording.size
        if not self._index.exists():
            self._save_index()

    @functools.cached_property
    def _written(self) -> set[str]:
        try:
            index = json.loads(self._index.read_bytes())
            if index["version"] == INDEX_VERSION:
                return set(filter(_NAME.fullmatch, index["files"]))
        except FileNotFoundError:
            return {path.name for path in self.folder.iterdir() if _is_from_before_the_index(path)}
        except (ValueError, TypeError, KeyError):
            pass
        log.warning("%s cannot be read, so the recordings made so far will never be deleted", self._index)
        return set()

    def _save_index(self, *new_names: str) -> None:
        self._written = {recording.path.name for recording in self._recordings()} | set(new_names)
        draft = self._index.with_suffix(".tmp")
        draft.write_text(json.dumps({"version": INDEX_VERSION, "files": sorted(self._written)}))
        _sync(draft)
        draft.replace(self._index)

    def _recordings(self) -> list[_Recording]:
        found = []
        for name in filter(None, map(_NAME.fullmatch, self._written)):
            path = self.folder / name[0]
            with contextlib.suppress(FileNotFoundError):
                if stat.S_ISREG((facts := path.lstat()).st_mode):
                    found.append(_Recording(bool(name[3]), int(name[1]), facts.st_size, path))
        return found


def _is_from_before_the_index(path: Path) -> bool:
    """Release 0.1 kept none. Its files have our name and format, and were written when the name says."""
    if not (name := _NAME.fullmatch(path.name)) or not path.is_file():
        return False
    try:
        written_for_s = path.stat().st_mtime - calendar.timegm(time.strptime(name[2], _STAMP))
        with path.open("rb") as file:
            head = file.read(len(recorded.MAGIC))
    except (OSError, ValueError):
        return False
    is_recording = head == recorded.MAGIC or head[8:9] in (b"\xfd", b"\xfe")
    return is_recording and -2 <= written_for_s < _LONGEST_RECORDING_S  # FAT rounds times to 2 s


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
