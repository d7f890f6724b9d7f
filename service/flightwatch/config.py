"""The user's settings, from one TOML file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Config:
    vehicle: str | None = None
    """The vehicle's name, in place of the one that the source gives."""
    muted: frozenset[str] = frozenset()
    """Channels, streams and subsystems that raise nothing."""
    sensitivity: Mapping[str, float] = field(default_factory=dict)
    """By subsystem. Scores are multiplied by it, so 2 halves the threshold."""


def load_config(path: Path | None) -> Config:
    return Config()
