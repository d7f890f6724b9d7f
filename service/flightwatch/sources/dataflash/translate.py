"""Give DataFlash rows, binary or text, their times and their rules."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from flightwatch.config import Config
from flightwatch.errors import SourceError
from flightwatch.sources.dataflash.messages import TEXT_FIELDS, DataFlashMessages
from flightwatch.sources.files import vehicle_name
from flightwatch.sources.layout import Fields
from flightwatch.sources.rules import Binder, Convert, custom_rule
from flightwatch.telemetry.samples import RECORD_TIME, Batch, Sample

Getter = Callable[[Any, int], Fields]
"""Reads some columns of the row that starts at an offset in a buffer."""

_INSTANCE_COLUMNS = ("I", "C", "IMU", "Inst", "Instance")
_TEXT_TYPES = "nNZa"
_MOST_UNSTAMPED = 10_000
_LONGEST_SPREAD_S = 1.0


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
        elif bindings or self._now is None:
            time = form.stamp(data, at)[0] * form.tick_s
            if self._unstamped or self._now is None:
                self._catch_up(time)
            self._now = time
            for get, convert in bindings:
                self._samples += convert(time, *get(data, at))

    def _catch_up(self, time: float) -> None:
        """Old firmware stamps few rows. Those between two stamps are spread evenly, unless logging paused."""
        if self._now is None:
            self._samples.append((time, RECORD_TIME, (0.0,)))
        elapsed = 0.0 if self._now is None else time - self._now
        count = len(self._unstamped)
        step = elapsed / (count + 1) if 0 < elapsed < _LONGEST_SPREAD_S else 0.0
        for index, (convert, fields) in enumerate(self._unstamped):
            for sample in convert(time - (count - index) * step, *fields):
                # A landing or a disarming is what made the logging pause, so it came before the pause.
                is_ending = not step and sample[1] in ("armed", "airborne") and sample[2] == (0.0,)
                self._samples.append((self._now, *sample[1:]) if is_ending and self._now else sample)
        self._unstamped.clear()

    def batches(self, *, last: bool) -> Iterator[Batch]:
        """What has been read since the last call."""
        if last and self._now is None and not self._unstamped:
            raise SourceError("it is a DataFlash log that is cut or damaged before its first record")
        if last and self._unstamped:
            self._catch_up(self._now or 0.0)
        # The vehicle's id is among the parameters, which are written over the first seconds.
        if self._vehicle is None and (
            last or self._messages.system_id or len(self._samples) > _MOST_UNSTAMPED
        ):
            self._vehicle = vehicle_name(self._messages.system_id)
        if self._vehicle is not None:
            samples, self._samples = self._samples, []
            yield Batch(self._vehicle, self._messages.mend(samples))
