"""One way of judging one residual."""

from dataclasses import dataclass

from flightwatch.decision.measures import Measure, PartsMeasure, length
from flightwatch.residuals.residual import Residual


@dataclass(frozen=True)
class Rule:
    name: str
    """Its threshold's name in a bundle, and an alert's `raised_by`."""
    fault: str
    """The row of the signature table that it is evidence of."""
    residual: type[Residual]
    tolerance: float
    """The smallest deviation that matters, in the residual's unit. A noisy vehicle gets a wider limit."""
    pace_s: float = 0.0
    """The deviation is averaged over this long. One of twice the limit is told after 0.7 of it."""
    spread: float = 0.0
    """How far healthy vehicles are from each other, before this one is known."""
    follow_s: float = 0.0
    """How slowly the reference follows this flight. With 0 there is none: the residual should be zero."""
    measure: Measure = length
    lasting_s: float = 0.0
    """For errors that do little harm until they last: the score is averaged over this long."""
    by_motor: PartsMeasure | None = None
    """In place of `measure`, where each motor can have a fault of its own."""
    unrest: Measure | None = None
    """A part of the deviation that noise has and the fault has not. By default, the deviation's jitter."""
    is_anchored: bool = True
    """Zero is healthy on any vehicle. Otherwise the first reading is taken to be."""
    priors: tuple[tuple[float, float], ...] = ()
    """For each condition: the mean and the standard deviation, over vehicles, of the residual's slope."""
    blames: tuple[str, ...] = ()
    """Where its measure, and not the residual, says which channel is wrong."""
    covers: frozenset[str] = frozenset()
    """The airframes whose subsystem is not fully watched without it."""
