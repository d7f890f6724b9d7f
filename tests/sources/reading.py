"""Read recordings in tests."""

from collections import defaultdict

from flightwatch.config import Config
from flightwatch.sources.recordings import read_recording
from flightwatch.telemetry.samples import FACTS, MOTOR_PLACE, OUTPUT_ROLE, RECORD_TIME, UNHEALTHY, UTC
from flightwatch.telemetry.streams import CUSTOM_PREFIX, STREAMS, SUBSYSTEMS


def samples_of(path, config=None):
    return [sample for batch in read_recording(path, config or Config()) for sample in batch.samples]


def by_stream(samples):
    """Each stream's and fact's (time, values)."""
    streams = defaultdict(list)
    for time, name, values in samples:
        streams[name].append((time, values))
    return dict(streams)


def streams_of(path, config=None):
    return by_stream(samples_of(path, config))


def texts(streams, fact):
    return [values[0] for _, values in streams.get(fact, [])]


def check_shape(sample):
    """Whatever the input, the engine may rely on this."""
    time, name, values = sample
    assert isinstance(time, float | int) and isinstance(values, tuple), sample
    if name == OUTPUT_ROLE:
        assert isinstance(values[0], int) and isinstance(values[1], str), sample
    elif name == MOTOR_PLACE:
        assert isinstance(values[0], int) and len(values) == 4 and values[3] in (-1, 0, 1), sample
    elif name == UNHEALTHY:
        assert set(values) <= set(SUBSYSTEMS), sample
    elif name in FACTS and name not in (UTC, RECORD_TIME):
        assert len(values) == 1 and isinstance(values[0], str), sample
    else:
        stream = STREAMS.get(name)
        assert stream or name in FACTS or name.startswith(CUSTOM_PREFIX), sample
        width = len(stream.channels) if stream else 1
        assert 0 < len(values) <= width if stream and stream.ragged else len(values) == width, sample
        assert all(isinstance(value, float | int) for value in values), sample
