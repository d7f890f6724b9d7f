"""The user's settings, once they are checked."""

import difflib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args

Origin = Literal["mavlink", "ros", "ulog", "dataflash"]
ORIGINS: tuple[Origin, ...] = get_args(Origin)
WITNESSES = ("autopilot", "autoencoder")


@dataclass(frozen=True)
class CustomField:
    """Where one format keeps one of the user's own channels."""

    stream: str
    """`custom.NAME`."""
    origin: Origin
    message: str
    """A message's or a topic's name."""
    path: str
    """The field within it, such as `esc[0].esc_rpm`."""
    scale: float = 1.0
    offset: float = 0.0
    where: tuple[tuple[str, float | str], ...] = ()
    """Only messages whose other fields have these values count."""


@dataclass(frozen=True)
class Config:
    vehicle: str | None = None
    """The vehicle's name, in place of the one that the source gives."""
    muted: frozenset[str] = frozenset()
    """Channels, streams and subsystems that raise nothing, and `WITNESSES` that give no evidence."""
    sensitivity: Mapping[str, float] = field(default_factory=dict)
    """By subsystem. Scores are multiplied by it, so 2 halves the threshold."""
    custom_fields: tuple[CustomField, ...] = ()
    ros_topics: Mapping[str, str] = field(default_factory=dict)
    """The user's topic, and the standard topic that it is read as."""
    msg_paths: tuple[Path, ...] = ()
    """Folders of ROS .msg files."""
    facts: tuple[tuple[str, tuple[Any, ...]], ...] = ()
    """The vehicle's build, as (a fact's name, its values). These outrank what a source says."""

    def fields_from(self, origin: Origin) -> list[CustomField]:
        return [custom for custom in self.custom_fields if custom.origin == origin]


def suggestion(name: str, choices: Collection[str]) -> str:
    """The end of an error message: the choice that `name` is probably a slip for, if there is one."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(name.lower(), by_lower_case, n=1)
    return f"; did you mean {by_lower_case[close[0]]!r}?" if close else ""
