"""One line of the benchmark's table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    what: str
    ours: str
    """With its unit, such as "1.2 s"."""
    peer: str
    """Measured in the same run. Empty where the target is absolute."""
    target: str
    met: bool | None
    """None where there is no target."""
