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


def cost_row(what: str, ours_s: float, peer: str, peer_s: float, most: float) -> Row:
    """For something that should cost at most `most` times as much as its peer."""
    ratio = ours_s / peer_s
    return Row(
        what,
        f"{ours_s:.1f} s, {ratio:.2f} times the cost",
        f"{peer}: {peer_s:.1f} s",
        f"{most} times",
        ratio <= most,
    )
