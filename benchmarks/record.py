"""The health record with 10,000 flights beside ten, and the salvage of a large alert store."""

import statistics
import tempfile
import time
import tracemalloc
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import cycle, groupby, islice
from json import dumps
from pathlib import Path

from benchmarks.rows import Row
from flightwatch.alerts.store import STORE_FILE, AlertStore, Entry
from flightwatch.health.memory import Memory
from flightwatch.health.record import HealthRecord
from flightwatch.http.state import ServiceState
from tests.health.flying import flight, measured, new_engine
from tests.http.support import alert, evidence, until

TARGET = 1.2
_ALERTS = 20_000
_FLOWN_S = 30


def rows(data: Path, quick: bool) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        yield from _record_rows(Path(scratch), 1000 if quick else 10_000)
        yield _salvage_row(Path(scratch, "damaged"))


def _record_rows(scratch: Path, many: int) -> Iterator[Row]:
    parts = [measured(flight(seed)) for seed in range(10)]
    saved = {}
    for count in (10, many):
        memory, record = Memory("key", "mav1", label="mav1"), HealthRecord(scratch / str(count))
        flights = [("key", each) for part in islice(cycle(parts), count) for each in memory.add(part)]
        record.save([("key", dumps(memory.to_json()))], flights)
        saved[count] = record.path.read_bytes()
    turns = [[_start_and_land(scratch / "turn", content) for content in saved.values()] for _ in range(15)]
    for place, what in enumerate(("start-up of the state folder", "a landing")):
        few_s, many_s = (statistics.median(turn[which][place] for turn in turns) for which in (0, 1))
        yield Row(
            f"{what}, with {many:,} flights on record",
            f"{1000 * many_s:.1f} ms, {many_s / few_s:.2f} times the cost",
            f"with ten: {1000 * few_s:.1f} ms",
            f"{TARGET} times",
            many_s <= TARGET * few_s,
        )


def _start_and_land(folder: Path, content: bytes) -> tuple[float, float]:
    """The CPU time of every thread, until the vehicle's history is in use, and until its flight is saved."""
    folder.mkdir(exist_ok=True)
    record, engine = HealthRecord(folder), new_engine()
    record.path.write_bytes(content)
    flying, landing = (
        list(own) for _, own in groupby(flight(10, seconds=_FLOWN_S), lambda s: s[0] > _FLOWN_S)
    )
    began = time.process_time()
    with ServiceState(folder, "benchmark") as state:
        state.health.sync(engine)
        time.sleep(0.2)
        start_s = time.process_time() - began
        engine.feed(flying)
        began = time.process_time()
        engine.feed(landing)
        state.health.sync(engine)
        time.sleep(0.2)
        return start_s, time.process_time() - began


def _salvage_row(folder: Path) -> Row:
    plots = replace(evidence(), signals=[[n**0.5 for n in range(1000)]])
    with closing(AlertStore(folder / STORE_FILE)) as store:
        store.open()
        store.save(Entry(n, n, 0.0, alert(f"a{n}", ended_s=9.0)) for n in range(_ALERTS))
        store.save_evidence("a0", plots)
        store._write("REPLACE INTO evidence SELECT alerts.id, compressed_json FROM alerts, evidence")
        store._write(f"UPDATE alerts SET record = x'00' WHERE number = {_ALERTS - 1}")
    megabytes = store.path.stat().st_size / 1e6
    tracemalloc.start()
    began = time.monotonic()
    with ServiceState(folder, "benchmark") as state:
        started_s = time.monotonic() - began
        while "store_damaged" not in state.problems:
            time.sleep(0.1)
        until(lambda: state.alerts.find("a7"))
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return Row(
        f"salvage of {_ALERTS:,} alerts in a store of {megabytes:.0f} MB",
        f"{peak:.0f} MB allocated at most; detection starts after {started_s:.2f} s",
        "",
        "50 MB",
        peak < 50,
    )
