"""The folder of recordings: their names, and which of them go when room is short."""

import contextlib
import errno
import re
import shutil
import time
from dataclasses import dataclass
from pathlib import Path

_ALARM = "-alarm"
_NAME = re.compile(rf"(\d+)-\d{{8}}T\d{{6}}Z({_ALARM})?\.\w+")


@dataclass(frozen=True, order=True)
class _Recording:
    """Sorts in the order of eviction."""

    alarm: bool
    number: int
    size: int
    path: Path


@dataclass(frozen=True)
class Shelf:
    """Recordings are numbered, since the wall clock cannot be trusted. Other files are left alone."""

    folder: Path
    cap_bytes: int
    floor_bytes: int
    """Free space to leave on the disk."""

    def new_path(self, suffix: str) -> Path:
        self.folder.mkdir(parents=True, exist_ok=True)
        number = max((recording.number for recording in self._recordings()), default=0) + 1
        return self.folder / f"{number:05}-{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}{suffix}"

    def mark_alarm(self, path: Path) -> Path:
        if path.stem.endswith(_ALARM) or not path.exists():
            return path
        return path.rename(path.with_stem(path.stem + _ALARM))

    def make_room(self, size: int, writing: Path) -> None:
        """Deletes nothing unless that makes room enough."""
        recordings = sorted(self._recordings())
        over_cap = sum(recording.size for recording in recordings) + size - self.cap_bytes
        under_floor = self.floor_bytes + size - shutil.disk_usage(self.folder).free
        excess = max(over_cap, under_floor)
        evictable = [recording for recording in recordings if recording.path != writing]
        if excess > sum(recording.size for recording in evictable):
            if under_floor > over_cap:
                raise OSError(errno.ENOSPC, f"under {self.floor_bytes / 1e6:.0f} MB of the disk is free")
            raise OSError(errno.EDQUOT, f"the cap of {self.cap_bytes / 1e6:g} MB is too small")
        for recording in evictable:
            if excess <= 0:
                break
            recording.path.unlink(missing_ok=True)
            excess -= recording.size

    def _recordings(self) -> list[_Recording]:
        found = []
        for path in self.folder.iterdir():
            if name := _NAME.fullmatch(path.name):
                with contextlib.suppress(FileNotFoundError):
                    found.append(_Recording(bool(name[2]), int(name[1]), path.stat().st_size, path))
        return found
