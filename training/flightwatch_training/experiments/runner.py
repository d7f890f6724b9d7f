"""What every experiment is given: the flights, a place for its output, and a memory of finished runs."""

import json
import re
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, cast

import torch

Result = TypeVar("Result")


@dataclass(frozen=True)
class Run:
    data: Path
    """The folder of labelled flights."""
    out: Path
    """This experiment's own folder, for its figures and finished runs."""
    quick: bool = False
    """A few seconds that exercise every step. The figures mean nothing."""
    device: str = "cpu"
    bundle: Path | None = None
    """For experiments that judge a bundle. None is the shipped one."""

    @property
    def seeds(self) -> range:
        return range(1 if self.quick else 3)

    def cached(self, key: str, compute: Callable[[], Result]) -> Result:
        """The result as JSON gives it back, computed only if no earlier run finished it."""
        path = self._kept(key, ".json", lambda partial: partial.write_text(json.dumps(compute())))
        return cast(Result, json.loads(path.read_text()))

    def cached_weights(self, key: str, train: Callable[[], torch.nn.Module]) -> dict[str, torch.Tensor]:
        """A network's state, for training that several runs share."""
        path = self._kept(key, ".pt", lambda partial: torch.save(train().state_dict(), partial))
        return cast(dict[str, torch.Tensor], torch.load(path, map_location=self.device, weights_only=True))

    def _kept(self, key: str, suffix: str, write: Callable[[Path], object]) -> Path:
        path = self.out / "runs" / (re.sub(r"[^\w.+-]+", "_", key) + suffix)
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            started = time.process_time()
            partial = path.with_name(path.name + ".partial")  # an interrupted run leaves no result
            write(partial)
            partial.replace(path)
            print(f"{key}: {time.process_time() - started:.1f} s", file=sys.stderr)
        return path


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
