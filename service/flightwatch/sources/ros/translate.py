"""Turn one vehicle's ROS messages into samples.

Fields are read as attributes, so a message may come from rosbags, rclpy or rospy. A bag's may also be a tuple
of named columns.
"""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from operator import attrgetter, itemgetter
from typing import Any

from flightwatch.config import Config
from flightwatch.sources.layout import Fields
from flightwatch.sources.record_time import RecordClock
from flightwatch.sources.ros.topics import PUBLISHERS, Publisher, absolute, assign_topics, origin_of
from flightwatch.sources.rules import Binder, Convert, custom_rule
from flightwatch.telemetry.samples import Sample

__all__ = ["RosTranslator", "Subscription", "assign_topics"]

Getter = Callable[[Any], Fields]

_SAME_CLOCK_S = 1.2
_SMALLEST_STEP_S, _USUAL_JITTER_S = 0.15, 0.075
_LONGEST_DELAY_S = 5.0
_DRIFT = 0.01
_STAMPS = {
    ("header.stamp.sec", "header.stamp.nanosec"): (1.0, 1e-9),
    ("header.stamp.secs", "header.stamp.nsecs"): (1.0, 1e-9),
    ("timestamp", "timestamp"): (1e-6, 0.0),
}
"""Two fields, and the seconds in a unit of each."""
_MISFITS = (AttributeError, IndexError, TypeError, ValueError, OverflowError)


@dataclass(slots=True, eq=False)
class Subscription:
    topic: str
    decode: Callable[[Any], Any] | None = None
    columns: Sequence[str] | None = None
    """The fields of a message that is a tuple."""
    bindings: list[list[tuple[Getter, Convert]]] = field(default_factory=list)
    stamp: Getter | None = None
    """None until its first message."""
    units: tuple[float, float] = (0.0, 0.0)
    offset: float = 0.0
    """From its stamps to the vehicle's time."""
    last_stamp: float = math.nan
    received_s: float = math.nan
    lead_s: float = math.nan
    """The most by which its time has lately been ahead of its reception: that of its promptest message."""

    @property
    def is_superseded(self) -> bool:
        """Better topics give all that it could."""
        return self.stamp is not None and not any(self.bindings)


class RosTranslator:
    def __init__(self, config: Config) -> None:
        self.now = math.nan
        """The latest stamp, or NaN before the first."""
        self.misfits: set[str] = set()
        """Topics with a familiar name on another type, or with bytes that do not fit their own."""
        self._config = config
        custom = [custom_rule(field, absolute(field.message)) for field in config.fields_from("ros")]
        self._publishers = {name: make() for name, make in PUBLISHERS.items()}
        self._heard: dict[str, Publisher] = {}
        rules = [
            replace(rule, message=f"{name}:{rule.message}")
            for name, publisher in self._publishers.items()
            for rule in publisher.rules()
        ]
        self._ranks = {rule.message: rank for rank, rule in reversed(list(enumerate(rules)))}
        self._binder: Binder[Getter] = Binder([*rules, *custom])
        self._record_clock = RecordClock()
        self._received_s = math.nan
        self._by_topic: dict[str, Subscription] = {}
        self._leader: Subscription | None = None
        self._leader_rank = math.inf

    def fields_of(self, topic: str) -> set[str]:
        """All that may be asked of a topic's messages."""
        own = (name for key in self._keys(topic) for name in self._binder.fields(key))
        return {*own, *(name for fields in _STAMPS for name in fields)}

    def unread(self) -> list[str]:
        return self._binder.unread()

    def translate(self, topic: str, message: Any, received_s: float | None = None) -> list[Sample]:
        """`received_s`, on any clock, tells a real gap from a step in the stamps."""
        if topic not in self._by_topic:
            self._by_topic[topic] = Subscription(topic)
        return self.translate_all(
            [(math.nan if received_s is None else received_s, self._by_topic[topic], message)]
        )

    def translate_all(
        self, arrivals: Iterable[tuple[float, Subscription, Any]], *, from_file: bool = False
    ) -> list[Sample]:
        """With `from_file`, reception is timed from the file's start. This runs for every message."""
        samples: list[Sample] = []
        clock = self._record_clock
        for received_s, topic, message in arrivals:
            try:
                if topic.decode:
                    message = topic.decode(message)
                whole, part = (topic.stamp or self._meet(topic, message))(message)
                whole_s, part_s = topic.units
                stamp = whole * whole_s + part * part_s
                time = stamp + topic.offset
                step, lateness = time - self.now, topic.lead_s - (time - received_s)
                if -_SAME_CLOCK_S < step < _SAME_CLOCK_S and -_USUAL_JITTER_S < lateness < _USUAL_JITTER_S:
                    if step > 0:
                        self.now = time
                elif math.isnan(time := self._time(topic, stamp, received_s)):
                    continue
                topic.last_stamp = stamp
                topic.received_s = self._received_s = received_s
                if from_file and not clock.earliest <= self.now < clock.due:
                    samples += clock.check(self.now, received_s)
                for bindings in topic.bindings:
                    for get, convert in bindings:
                        samples += convert(time, *get(message))
            except _MISFITS:
                self.misfits.add(topic.topic)
        for publisher in self._heard.values():
            samples = publisher.mend(samples)
        return samples

    def _keys(self, topic: str) -> tuple[str, str]:
        """Its name in the publisher's rules, and in the user's own."""
        origin = origin_of(topic, self._config)
        return f"{origin.publisher}:{origin.message}" if origin else "", absolute(topic)

    def _meet(self, topic: Subscription, message: Any) -> Getter:
        getter = (
            partial(_getter, message) if topic.columns is None else partial(_column_getter, topic.columns)
        )
        keys = self._keys(topic.topic)
        topic.bindings = [found for key in keys if (found := self._binder.bind(key, 0, getter))]
        if publisher := keys[0].partition(":")[0]:
            self._heard[publisher] = self._publishers[publisher]
        topic.stamp = lambda _: (0, 0)
        for fields, units in _STAMPS.items():
            if (get := getter(fields)) and all(isinstance(part, int | float) for part in get(message)):
                topic.stamp, topic.units = get, units
                rank = self._ranks.get(keys[0], len(self._ranks) * 10)
                if any(get(message)) and rank <= self._leader_rank:
                    self._leader, self._leader_rank = topic, rank
                break
        return topic.stamp

    def _time(self, topic: Subscription, stamp: float, received_s: float) -> float:
        """The best topic, usually the IMU's, keeps the time. One on another clock is shifted onto it."""
        if not 0 < abs(stamp) < math.inf:
            if self._leader is None and received_s == received_s:
                self.now = received_s
            return self.now
        self._undo_small_step(topic, stamp, received_s)
        if abs(stamp + topic.offset - self.now) >= _SAME_CLOCK_S:
            self._undo_large_step(topic, stamp, received_s)
        time = stamp + topic.offset
        if not time <= self.now:
            self.now = time
        lead, best = time - received_s, topic.lead_s - _DRIFT * (received_s - topic.received_s)
        topic.lead_s = best if 0 < best - lead < _LONGEST_DELAY_S else lead
        return time

    def _undo_small_step(self, topic: Subscription, stamp: float, received_s: float) -> None:
        """A message may come late, but never sooner than the promptest, nor with an earlier stamp."""
        passed, waited = stamp - topic.last_stamp, received_s - topic.received_s
        lead = stamp + topic.offset - received_s
        is_ahead = passed - waited > _SMALLEST_STEP_S and lead - topic.lead_s > _SMALLEST_STEP_S
        if (is_ahead or passed < -_USUAL_JITTER_S) and abs(passed - waited) < 2 * _SAME_CLOCK_S:
            offset = topic.offset + waited - passed
            topic.offset = offset if abs(offset) > _USUAL_JITTER_S else 0.0
        # A slow topic cannot tell a step from a delay, so it follows the leader's.
        if self._leader and (shared := self._leader.offset) != topic.offset:
            is_nearer = abs(stamp + shared - self.now) < abs(stamp + topic.offset - self.now)
            if is_nearer or abs(shared - topic.offset) < _SMALLEST_STEP_S:
                topic.offset = shared

    def _undo_large_step(self, topic: Subscription, stamp: float, received_s: float) -> None:
        """Time synchronisation steps the stamps, at first by days. A real gap shows in reception too."""
        leader, now = self._leader or topic, self.now
        if not math.isnan(waited := received_s - self._received_s):
            now += waited
        elif topic is leader:
            now = stamp + topic.offset
        offsets = (topic.offset, leader.offset, 0.0)
        topic.offset = next(
            (known for known in offsets if abs(stamp + known - now) < _SAME_CLOCK_S), now - stamp
        )
        self.now = stamp + topic.offset


def _column_getter(columns: Sequence[str], paths: Sequence[str]) -> Getter | None:
    if not all(path in columns for path in paths):
        return None
    places = [columns.index(path) for path in paths]
    return itemgetter(*places) if len(places) > 1 else lambda values: (values[places[0]],)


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
