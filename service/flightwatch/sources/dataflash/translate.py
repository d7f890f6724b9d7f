"""Give DataFlash rows, binary or text, their times and their rules."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from flightwatch.config import Config
from flightwatch.errors import SourceError
from flightwatch.sources.dataflash.messages import TEXT_FIELDS, DataFlashMessages
from flightwatch.sources.files import vehicle_name
from flightwatch.sources.layout import Fields
from flightwatch.sources.rules import Binder, Convert, custom_rule
from flightwatch.telemetry.samples import NOTICE, RECORD_TIME, Batch, Sample
from flightwatch.telemetry.streams import STREAMS

Getter = Callable[[Any, int], Fields]
"""Reads some columns of the row that starts at an offset in a buffer."""

_INSTANCE_COLUMNS = ("I", "C", "IMU", "Inst", "Instance")
_TEXT_TYPES = "nNZa"
_MOST_UNSTAMPED = 10_000
_LONGEST_SPREAD_S = 1.0
_BEAT, _BEAT_S = "CTUN", 0.1
"""Firmware that stamped few rows or none wrote this one at a steady rate."""
_MOST_BEATS = 15
_BEAT_NOTICE = "Rows of this log carry no time, so they are timed by its CTUN rows, at 10 a second"
_NO_TIME_NOTICE = "The rows of this log are not read: none carries a time, and it has no CTUN rows to count"


class RowFormat:
    """One FMT row: a message's name, and its columns' names and type letters."""

    def __init__(
        self, name: str, types: str, columns: Sequence[str], getter: Callable[[Sequence[str]], Getter | None]
    ) -> None:
        self.name = name
        self._getter = getter
        self._texts = {column for column, kind in zip(columns, types, strict=False) if kind in _TEXT_TYPES}
        # An old GPS row's TimeMS is the time of the week, and its T is the time since boot.
        clock = "TimeUS" if "TimeUS" in columns else "T" if name.startswith("GPS") else "TimeMS"
        self.stamp = self.numbers([clock])
        self.tick_s = 1e-6 if clock == "TimeUS" else 1e-3
        is_numbered = len(columns) > 1 and columns[1] in _INSTANCE_COLUMNS and types[1:2] == "B"
        self.instance = getter(columns[1:2]) if is_numbered else None
        self.bindings: dict[int, list[tuple[Getter, Convert]]] = {}

    def numbers(self, fields: Sequence[str]) -> Getter | None:
        """A getter, unless a field is text where a rule needs a number."""
        if any(field in self._texts and (self.name, field) not in TEXT_FIELDS for field in fields):
            return None
        return self._getter(fields)


class RowTranslator:
    def __init__(self, config: Config) -> None:
        self._messages = DataFlashMessages()
        rules = [*self._messages.rules(), *map(custom_rule, config.fields_from("dataflash"))]
        self._binder: Binder[Getter] = Binder(rules)
        self._samples: list[Sample] = []
        self._unstamped: deque[tuple[Convert, Fields]] = deque(maxlen=_MOST_UNSTAMPED)
        self._now: float | None = None
        self._vehicle: str | None = None
        self._beats = 0
        self._notices: dict[str, None] = {}

    def wants(self, message: str) -> bool:
        """Until the first stamp, any row may set the log's start."""
        return self._now is None or self._binder.wants(message)

    def banner(self, text: str) -> None:
        self._unstamped.append((self._messages.text, (text,)))

    def row(self, form: RowFormat, data: Any, at: int) -> None:
        instance = form.instance(data, at)[0] if form.instance else 0
        bindings = form.bindings.get(instance)
        if bindings is None:
            if instance not in range(256):
                return
            bindings = form.bindings[instance] = self._binder.bind(form.name, instance, form.numbers)
        if form.stamp is None:
            self._unstamped += [(convert, get(data, at)) for get, convert in bindings]
            if form.name == _BEAT:
                self._beat()
        elif bindings or self._now is None:
            time = form.stamp(data, at)[0] * form.tick_s
            if self._unstamped or self._now is None:
                self._catch_up(time)
            self._now, self._beats = time, 0
            for get, convert in bindings:
                self._samples += convert(time, *get(data, at))

    def _beat(self) -> None:
        """Keeps time by counting, where no stamp has come for long."""
        self._beats += 1
        if self._beats == _MOST_BEATS:
            if self._now is None:
                self._now = 0.0
                self._samples.append((self._now, RECORD_TIME, (0.0,)))
            time = self._now + self._beats * _BEAT_S
            self._catch_up(time, longest_s=math.inf)
            self._now, self._beats = time, 0
            self._notices[_BEAT_NOTICE] = None

    def _catch_up(self, time: float, longest_s: float = _LONGEST_SPREAD_S) -> None:
        """Old firmware stamps few rows. Those between two stamps are spread evenly, unless logging paused."""
        if self._now is None:
            self._samples.append((time, RECORD_TIME, (0.0,)))
        elapsed = 0.0 if self._now is None else time - self._now
        count = len(self._unstamped)
        step = elapsed / (count + 1) if 0 < elapsed < longest_s else 0.0
        for index, (convert, fields) in enumerate(self._unstamped):
            for sample in convert(time - (count - index) * step, *fields):
                # A landing or a disarming is what made the logging pause, so it came before the pause.
                is_ending = not step and sample[1] in ("armed", "airborne") and sample[2] == (0.0,)
                self._samples.append((self._now, *sample[1:]) if is_ending and self._now else sample)
        self._unstamped.clear()

    def _finish(self) -> None:
        is_timed, now = self._now is not None, self._now or 0.0
        if is_timed and _BEAT_NOTICE in self._notices:
            now += self._beats * _BEAT_S
        self._catch_up(now, longest_s=math.inf)
        if not is_timed and any(name in STREAMS for _, name, _ in self._samples):
            self._samples = [sample for sample in self._samples if sample[1] not in STREAMS]
            self._notices[_NO_TIME_NOTICE] = None
        self._samples += [(now, NOTICE, (text,)) for text in (*self._notices, *self._binder.unread())]

    def batches(self, *, last: bool) -> Iterator[Batch]:
        """What has been read since the last call."""
        if last and self._now is None and not self._unstamped:
            raise SourceError("it is a DataFlash log that is cut or damaged before its first record")
        if last:
            self._finish()
        # The vehicle's id is among the parameters, which are written over the first seconds.
        if self._vehicle is None and (
            last or self._messages.system_id or len(self._samples) > _MOST_UNSTAMPED
        ):
            self._vehicle = vehicle_name(self._messages.system_id)
        if self._vehicle is not None:
            samples, self._samples = self._samples, []
            yield Batch(self._vehicle, self._messages.mend(samples))
