"""Turn one vehicle's ROS messages into samples.

Fields are read as attributes, so a message may come from rosbags, rclpy or rospy.
"""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import Any

from flightwatch.config import Config
from flightwatch.sources.layout import Fields
from flightwatch.sources.ros.topics import PUBLISHERS, absolute, assign_topics, origin_of
from flightwatch.sources.rules import Binder, Convert, custom_rule
from flightwatch.telemetry.samples import Sample

__all__ = ["RosTranslator", "assign_topics"]

Getter = Callable[[Any], Fields]

_SAME_CLOCK_S = 1.2
_SMALLEST_STEP_S = 0.15
_LONGEST_DELAY_S = 5.0
_DRIFT = 0.01
_STAMPS = (
    (("header.stamp.sec", "header.stamp.nanosec"), lambda seconds, rest: seconds + rest * 1e-9),
    (("header.stamp.secs", "header.stamp.nsecs"), lambda seconds, rest: seconds + rest * 1e-9),
    (("timestamp",), lambda microseconds: microseconds * 1e-6),
)
_MISFITS = (AttributeError, IndexError, TypeError, ValueError, OverflowError)


@dataclass
class _Topic:
    bindings: list[list[tuple[Getter, Convert]]]
    stamp: Callable[[Any], float]
    mend: Callable[[list[Sample]], list[Sample]]
    offset: float = 0.0
    last_stamp: float = math.nan
    received_s: float = math.nan
    lead_s: float = math.nan
    """The most by which its time has lately been ahead of its reception: that of its promptest message."""


class RosTranslator:
    def __init__(self, config: Config) -> None:
        self.now: float | None = None
        """The latest stamp."""
        self._config = config
        custom = [custom_rule(field, absolute(field.message)) for field in config.fields_from("ros")]
        self._publishers = {name: make() for name, make in PUBLISHERS.items()}
        rules = [
            replace(rule, message=f"{name}:{rule.message}")
            for name, publisher in self._publishers.items()
            for rule in publisher.rules()
        ]
        self._ranks = {rule.message: rank for rank, rule in reversed(list(enumerate(rules)))}
        self._binder: Binder[Getter] = Binder([*rules, *custom])
        self._received_s: float | None = None
        self._topics: dict[str, _Topic] = {}
        self._leader: tuple[int, _Topic] | None = None

    def translate(self, topic: str, message: Any, received_s: float | None = None) -> list[Sample]:
        """`received_s`, on any clock, tells a real gap from a step in the stamps."""
        known = self._topics.get(topic)
        if known is None:
            known = self._topics[topic] = self._meet(topic, message)
        samples: list[Sample] = []
        try:
            time = self._time(known, known.stamp(message), received_s)
            if time is None:
                return samples
            for bindings in known.bindings:
                for get, convert in bindings:
                    samples += convert(time, *get(message))
            return known.mend(samples)
        except _MISFITS:  # a familiar name on another type, or an array that is shorter this time
            return []

    def _meet(self, topic: str, message: Any) -> _Topic:
        origin = origin_of(topic, self._config)
        name = f"{origin.publisher}:{origin.message}" if origin else ""
        bindings = [self._binder.bind(key, 0, partial(_getter, message)) for key in (name, absolute(topic))]
        mend = self._publishers[origin.publisher].mend if origin else list
        known = _Topic([found for found in bindings if found], _stamp_reader(message), mend)
        rank = self._ranks.get(name, len(self._ranks) * 10)
        if known.stamp(message) and (self._leader is None or rank < self._leader[0]):
            self._leader = (rank, known)
        return known

    def _time(self, topic: _Topic, stamp: float, received_s: float | None) -> float | None:
        """The best topic, usually the IMU's, keeps the time. One on another clock is shifted onto it."""
        if not stamp:
            if self._leader is None and received_s is not None:
                self.now = received_s
            return self.now
        if received_s is not None:
            self._undo_small_step(topic, stamp, received_s)
        time, now = stamp + topic.offset, self.now
        if now is not None and not -_SAME_CLOCK_S < time - now < _SAME_CLOCK_S:
            time = self._after_step(topic, stamp, now, received_s)
        elif now is None or time > now:
            self.now = time
        self._received_s = received_s
        return time

    def _undo_small_step(self, topic: _Topic, stamp: float, received_s: float) -> None:
        """A message may come late, but never sooner than the promptest, nor with an earlier stamp."""
        passed, waited = stamp - topic.last_stamp, received_s - topic.received_s
        topic.last_stamp, topic.received_s = stamp, received_s
        lead = stamp + topic.offset - received_s
        is_ahead = passed - waited > _SMALLEST_STEP_S and lead - topic.lead_s > _SMALLEST_STEP_S
        if (is_ahead or passed < -_SMALLEST_STEP_S / 2) and abs(passed - waited) < 2 * _SAME_CLOCK_S:
            offset = topic.offset + waited - passed
            topic.offset = offset if abs(offset) > _SMALLEST_STEP_S / 2 else 0.0
        # A slow topic cannot tell a step from a delay, so it follows the leader's.
        if self._leader and self.now is not None and (shared := self._leader[1].offset) != topic.offset:
            is_nearer = abs(stamp + shared - self.now) < abs(stamp + topic.offset - self.now)
            if is_nearer or abs(shared - topic.offset) < _SMALLEST_STEP_S:
                topic.offset = shared
        lead, best = stamp + topic.offset - received_s, topic.lead_s - _DRIFT * waited
        topic.lead_s = best if 0 < best - lead < _LONGEST_DELAY_S else lead

    def _after_step(self, topic: _Topic, stamp: float, now: float, received_s: float | None) -> float:
        """Time synchronisation steps the stamps, at first by days. A real gap shows in reception too."""
        leader = self._leader[1] if self._leader else topic
        if received_s is not None and self._received_s is not None:
            now += received_s - self._received_s
        elif topic is leader:
            now = stamp + topic.offset
        offsets = (topic.offset, leader.offset, 0.0)
        topic.offset = next(
            (known for known in offsets if abs(stamp + known - now) < _SAME_CLOCK_S), now - stamp
        )
        self.now = stamp + topic.offset
        return self.now


def _stamp_reader(message: Any) -> Callable[[Any], float]:
    """Gives 0 for a message without a stamp."""
    for fields, seconds in _STAMPS:
        get = _getter(message, fields)
        if get and all(isinstance(part, int | float) for part in get(message)):
            return partial(_apply, seconds, get)
    return lambda _: 0.0


def _apply(function: Callable[..., float], get: Getter, message: Any) -> float:
    return function(*get(message))


def _getter(example: Any, paths: Sequence[str]) -> Getter | None:
    """Reads paths such as `esc[0].esc_rpm`. None if `example` lacks one."""
    get: Getter
    if len(paths) > 1 and "[" not in "".join(paths):
        get = attrgetter(*paths)
    else:
        walks = [
            [int(step) if step.isdigit() else step for step in re.findall(r"\w+", path)] for path in paths
        ]
        get = partial(_walk, walks)
    try:
        get(example)
    except _MISFITS:
        return None
    return get


def _walk(walks: list[list[int | str]], message: Any) -> Fields:
    values = []
    for steps in walks:
        value = message
        for step in steps:
            value = getattr(value, step) if isinstance(step, str) else value[step]
        values.append(value.item() if getattr(value, "ndim", None) == 0 else value)  # numpy's scalars
    return tuple(values)
