"""What every source must do, on small files that hold the same made-up flight."""

import math
import random
import tracemalloc
from itertools import pairwise

import pytest

from flightwatch.config import Config
from flightwatch.errors import SourceError
from flightwatch.sources.recordings import read_recording
from flightwatch.telemetry.samples import NOTICE, RECORD_TIME
from tests.sources.reading import by_stream, check_shape, samples_of, streams_of, texts
from tests.sources.writers import WRITERS
from tests.sources.writers import flight as f

SECONDS = 6
TRUTH = {
    "accel": f.ACCEL,
    "gyro": f.GYRO,
    "mag": f.MAG,
    "baro": (f.BARO,),
    "attitude": f.ATTITUDE,
    "attitude_target": f.TARGET,
    "velocity": f.VELOCITY,
    "height": (f.height(f.BOOT_S + SECONDS - 0.1),),
    "gps": f.GPS,
    "voltage": (f.VOLTAGE,),
    "current": (f.CURRENT,),
    "output": (0.4, 0.5, 0.6, 0.7),
    "esc_speed": f.times(math.tau / 60, f.RPM),
    "esc_current": f.ESC_AMPERES,
    "esc_temperature": [celsius + 273.15 for celsius in f.ESC_CELSIUS],
    "armed": (1,),
}
ESC = {"esc_speed", "esc_current", "esc_temperature"}
NOT_WRITTEN = {
    "tlog-px4": ESC,
    "db3-ap-dds": ESC | {"mag", "baro", "attitude_target", "output", "autopilot_warning"},
    "mcap-px4": {"autopilot_warning"},
    "csv": ESC | {"attitude_target", "gps", "output", "autopilot_warning", "mode"},
}


@pytest.fixture(scope="module", params=WRITERS)
def recording(request, tmp_path_factory):
    """Named for its source and with no suffix, so that only the content can tell its format."""
    path = tmp_path_factory.mktemp("conformance") / request.param
    WRITERS[request.param](path, SECONDS)
    return path


def test_units_and_frames(recording):
    streams = streams_of(recording)
    for name in TRUTH.keys() - NOT_WRITTEN.get(recording.name, set()):
        assert streams[name][-1][1] == pytest.approx(TRUTH[name], rel=0.02), name


def test_mode_and_warning(recording):
    streams, absent = streams_of(recording), NOT_WRITTEN.get(recording.name, ())
    mode = "POSCTL" if recording.name in ("tlog-px4", "ulog", "mcap-px4") else "LOITER"
    assert set(texts(streams, "mode")) == (set() if "mode" in absent else {mode})
    assert texts(streams, "autopilot_warning") == ([] if "autopilot_warning" in absent else [f.WARNING])
    assert NOTICE not in streams


def test_time_is_ordered_and_tied_to_the_file(recording):
    samples = samples_of(recording)
    start, name, (recorded,) = samples[0]
    assert (name, recorded) == (RECORD_TIME, pytest.approx(0, abs=1e-6))
    assert all(later[0] >= earlier[0] - 1e-6 for earlier, later in pairwise(samples))
    times = [time - start for time, _ in by_stream(samples)["accel"]]
    assert times == pytest.approx([tick / f.RATE_HZ for tick in range(SECONDS * f.RATE_HZ)], abs=1e-5)
    for sample in samples:
        check_shape(sample)


@pytest.mark.parametrize("share", [0.55, 0.8, 0.999])
def test_a_cut_file_gives_the_start_of_the_whole(recording, tmp_path, share):
    content, cut = recording.read_bytes(), tmp_path / "cut"
    cut.write_bytes(content[: int(len(content) * share)])
    samples = [sample for sample in samples_of(cut) if sample[1] != NOTICE]
    whole = samples_of(recording)
    assert samples == whole[: len(samples)]
    assert len(samples) > len(whole) * (share - 0.3)


def test_junk_loses_only_what_is_near(recording, tmp_path):
    content, junk = bytearray(recording.read_bytes()), random.Random(1).randbytes(300)
    middle = len(content) * 7 // 10
    content[middle : middle + len(junk)] = junk
    (tmp_path / "junk").write_bytes(content)
    streams = streams_of(tmp_path / "junk")
    sound = [time for time, values in streams["accel"] if values == pytest.approx(f.ACCEL, rel=0.02)]
    assert len(sound) >= len(streams["accel"]) - 1
    # A bag loses the rest of the chunk, and says so.
    assert len(sound) > SECONDS * f.RATE_HZ * (0.5 if NOTICE in streams else 0.95)


def test_random_damage_gives_samples_or_one_line(recording, tmp_path):
    chance, content, path = random.Random(2), recording.read_bytes(), tmp_path / "damaged"
    for _ in range(8):
        damaged = bytearray(content[: chance.randrange(min(len(content), 40_000))])
        for _ in range(chance.choice((1, 5, 50)) if damaged else 0):
            damaged[chance.randrange(len(damaged))] = chance.randrange(256)
        path.write_bytes(damaged)
        try:
            samples = samples_of(path)
        except SourceError as error:
            assert str(error).startswith(f"{path}: ")
        else:
            assert samples
            for sample in samples:
                check_shape(sample)


def test_progress_rises(recording):
    fractions = []
    list(read_recording(recording, Config(), fractions.append))
    assert fractions and fractions == sorted(fractions) and 0 <= fractions[0] <= fractions[-1] <= 1


@pytest.mark.parametrize("source", WRITERS)
def test_memory_does_not_grow_with_length(source, tmp_path, monkeypatch):
    monkeypatch.setattr("flightwatch.sources.files._CHUNK_BYTES", 4096)
    monkeypatch.setattr("flightwatch.sources.ros.db3.MESSAGES_AT_ONCE", 64)
    monkeypatch.setattr("flightwatch.sources.table.reader._ROWS_PER_BATCH", 32)

    def peak(seconds):
        path = tmp_path / str(seconds)
        WRITERS[source](path, seconds)
        batches = read_recording(path, Config())
        next(batches)  # imports, caches and what is read once
        tracemalloc.start()
        try:
            for _ in batches:
                pass
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(18) < peak(6) + 150_000  # the samples of those 12 seconds would take over 400 kB
