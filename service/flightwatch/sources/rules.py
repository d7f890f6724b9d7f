"""Tables that say which fields of which message give which samples."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from flightwatch.config import CustomField
from flightwatch.sources.layout import text_of
from flightwatch.telemetry.samples import Sample

Convert = Callable[..., Iterable[Sample]]
"""Takes the time, then the fields' values."""

Getter = TypeVar("Getter")


@dataclass(frozen=True)
class Rule:
    gives: str
    """Rules that give the same thing are alternatives: the first that the log can serve is used."""
    message: str
    fields: str
    """Separated by spaces. `a|b` is a field that firmware versions name differently."""
    convert: Convert
    instance: int | None = 0
    """Which of several like sensors, or None for all of them."""


_MAIN_QUANTITIES = ("imu", "mag", "baro", "gps", "attitude", "motion", "output", "battery", "battery 0")
"""A message that should give one of these, and cannot, is worth a word to the user."""


class Binder(Generic[Getter]):
    """Matches rules to messages as they first appear, so that no stream alternates between two sources."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._rules: dict[str, list[tuple[int, Rule]]] = {}
        for rank, rule in enumerate(rules):
            self._rules.setdefault(rule.message, []).append((rank, rule))
        self._holders: dict[str, tuple[int, list[tuple[Getter, Convert]], tuple[Getter, Convert]]] = {}
        self._unusable: dict[str, str] = {}
        self._lacking: dict[str, tuple[str, str]] = {}

    def refuse(self, message: str, reason: str) -> None:
        """Notes why a message that is in the log cannot be read."""
        self._unusable.setdefault(message, reason)

    def unread(self) -> list[str]:
        """For each message that could not be read, if nothing else gave what it would have."""
        reasons = {
            message: f"it has no field {name}"
            for gives, (message, name) in self._lacking.items()
            if gives not in self._holders
        }
        for message, reason in self._unusable.items():
            if any(rule.gives not in self._holders for _, rule in self._rules[message]):
                reasons[message] = reason
        return [f"{message.rpartition(':')[2]} is not read: {reason}" for message, reason in reasons.items()]

    def fields(self, message: str) -> set[str]:
        """All that the rules may ask of a message."""
        rules = self._rules.get(message, ())
        return {name for _, rule in rules for name in rule.fields.replace("|", " ").split()}

    def wants(self, message: str) -> bool:
        return message in self._rules

    def bind(
        self, message: str, instance: int, getter: Callable[[Sequence[str]], Getter | None]
    ) -> list[tuple[Getter, Convert]]:
        """What to do with each such message. An entry leaves the list when a better source of it appears."""
        bindings: list[tuple[Getter, Convert]] = []
        unserved = []
        for rank, rule in self._rules.get(message, ()):
            holder = self._holders.get(rule.gives)
            if rule.instance not in (None, instance) or (holder and holder[0] < rank):
                continue
            spellings = itertools.product(*(names.split("|") for names in rule.fields.split()))
            get = next(filter(None, map(getter, spellings)), None)
            if get is None:
                unserved += [rule] * (rule.gives in _MAIN_QUANTITIES)
                continue
            if holder and holder[0] > rank:
                holder[1].remove(holder[2])
            bindings.append((get, rule.convert))
            self._holders[rule.gives] = (rank, bindings, bindings[-1])
        for rule in unserved:
            self._lacking.setdefault(rule.gives, (message, _first_lacking(rule, getter)))
        return bindings


def _first_lacking(rule: Rule, getter: Callable[[Sequence[str]], object]) -> str:
    choices = [names.split("|") for names in rule.fields.split()]
    return next((names[0] for names in choices if not any(getter([name]) for name in names)), rule.fields)


def scaled(stream: str, *factors: float) -> Convert:
    """One sample of `stream`, with each value multiplied by its factor. With no factors, as they are."""
    if not factors:
        return lambda time, *values: ((time, stream, values),)
    if len(factors) == 3:
        a, b, c = factors
        return lambda time, x, y, z: ((time, stream, (x * a, y * b, z * c)),)
    return lambda time, *values: (
        (time, stream, tuple([v * f for v, f in zip(values, factors, strict=False)])),
    )


def custom_rule(custom: CustomField, message: str | None = None) -> Rule:
    """The rule for one of the user's own channels. In `where`, `instance` picks among like sensors."""
    where = dict(custom.where)
    picked = where.pop("instance", None)
    instance = int(picked) if isinstance(picked, float) else None if where else 0
    wanted = list(where.values())

    def convert(time: float, value: Any, *others: Any) -> Iterable[Sample]:
        if wanted != [text_of(other) if isinstance(other, bytes) else other for other in others]:
            return ()
        if not isinstance(value, int | float):
            return ()
        return ((time, custom.stream, (value * custom.scale + custom.offset,)),)

    return Rule(custom.stream, message or custom.message, " ".join([custom.path, *where]), convert, instance)
