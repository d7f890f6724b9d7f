"""Reading each format, beside the library that reads the same messages; and two-hour logs of each."""

import contextlib
import io
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pymavlink import DFReader, mavutil
from pyulog import ULog
from rosbags.highlevel import AnyReader

from benchmarks.rows import Row, cost_row
from flightwatch.config import Config
from flightwatch.inference.bundle import load_bundle
from flightwatch.replay import replay, replay_batches
from flightwatch.sources.dataflash.messages import DataFlashMessages
from flightwatch.sources.files import read_chunks
from flightwatch.sources.mavlink.frames import TLOG_STAMP_BYTES, FrameDecoder
from flightwatch.sources.mavlink.translate import WANTED
from flightwatch.sources.px4.topics import Px4Topics
from flightwatch.sources.recordings import read_recording
from flightwatch.sources.ros import definitions
from flightwatch.sources.ros.topics import assign_topics
from tests.sources.writers import WRITERS

_TWO_HOURS_S = 7200
_BAG_COST = 1.3
_LONG_FORMATS = (
    "tlog-ardupilot",
    "ulog",
    "dataflash",
    "dataflash-text",
    "ros1-mavros",
    "db3-mavros",
    "mcap-px4",
    "csv",
)


def rows(data: Path, quick: bool) -> Iterator[Row]:
    step = 8 if quick else 1
    tlogs = sorted(data.rglob("*.tlog"))[::step]
    ours, peer = sum(_cpu_s([partial(_decode, log), partial(_recv_match, log)], repeats=1) for log in tlogs)
    yield Row(
        f"decode {len(tlogs)} tlogs",
        f"{ours:.2f} s",
        f"recv_match {peer:.1f} s",
        "10 times as fast",
        bool(peer >= 10 * ours),
    )

    dataflash = sorted(data.glob("field/dataflash/*/*"))
    bags = sorted([*data.rglob("*.bag"), *data.rglob("*.mcap")])
    yield _replay_row("ULog", sorted(data.rglob("*.ulg")), "pyulog", _pyulog)
    yield _replay_row("DataFlash", dataflash, "DFReader", _dfreader)
    yield _replay_row("bag", bags, "rosbags", _rosbags)
    yield _alfa_bag_row(data)
    if not quick:
        yield from _long_log_rows()


def _alfa_bag_row(data: Path) -> Row:
    """Whole processes, the least of three runs each."""
    bags = sorted(data.glob("alfa/bags/*.bag"))
    tlogs = [data / "alfa/recorded" / f"{bag.stem.removesuffix('-rebuilt')}.tlog" for bag in bags]
    runs = [[sum(_replay_process(path)[0] for path in paths) for paths in (bags, tlogs)] for _ in range(3)]
    bags_s, tlogs_s = np.min(runs, axis=0).tolist()
    return cost_row(f"replay {len(bags)} ALFA bags", bags_s, "the same flights as tlogs", tlogs_s, _BAG_COST)


def _cpu_s(works: list[Callable[[], object]], repeats: int) -> NDArray[np.float64]:
    """The least time of each. They take turns, since a virtual machine's speed drifts."""
    times = np.zeros((repeats, len(works)))
    for turn, place in np.ndindex(times.shape):
        start = time.process_time()
        works[place]()
        times[turn, place] = time.process_time() - start
    return times.min(axis=0)


def _replay_row(name: str, paths: list[Path], library: str, read: Callable[[Path], object]) -> Row:
    """Scoring is timed by itself, on samples that are already in memory."""
    bundle, config = load_bundle(None), Config()

    def whole(path: Path) -> None:
        definitions._embedded.cache_clear()
        replay(path, bundle, config)

    def costs(path: Path) -> NDArray[np.float64]:
        score = partial(replay_batches, list(read_recording(path, config)), bundle, config)
        return _cpu_s([partial(whole, path), score, partial(read, path)], repeats=5)

    ours, scoring, peer = sum(map(costs, paths))
    return Row(
        f"replay {len(paths)} {name} files",
        f"{ours:.2f} s, of which scoring {scoring:.2f} s",
        f"{library} {peer:.2f} s",
        "1.5 times the library, plus scoring",
        bool(ours <= 1.5 * peer + scoring),
    )


def _decode(path: Path) -> None:
    frames = FrameDecoder(WANTED, prefix=TLOG_STAMP_BYTES)
    with path.open("rb") as file:
        for chunk in read_chunks(file, lambda _: None):
            frames.decode(chunk, last=not chunk)


def _recv_match(path: Path) -> None:
    with contextlib.redirect_stdout(io.StringIO()):
        log = mavutil.mavlogfile(str(path))
        while log.recv_match():
            pass
    log.close()


def _pyulog(path: Path) -> None:
    with contextlib.redirect_stdout(io.StringIO()):
        ULog(str(path), list({rule.message for rule in Px4Topics().rules()}))


def _dfreader(path: Path) -> None:
    names = list({rule.message for rule in DataFlashMessages().rules()})
    stderr = os.dup(2)  # its indexer prints from C at every bad byte
    with Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
        try:
            log = DFReader.DFReader_binary(str(path))
            while log.recv_match(type=names):
                pass
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)


def _rosbags(path: Path) -> None:
    with AnyReader([path]) as bag:
        links = [topic for topic in bag.topics if topic.endswith("mavlink/from")]
        topics = links or [topic for own in assign_topics(bag.topics, Config()).values() for topic in own]
        for connection, _, raw in bag.messages([c for c in bag.connections if c.topic in topics]):
            bag.deserialize(raw, connection.msgtype)


def _long_log_rows() -> Iterator[Row]:
    """The whole process, on a made-up flight of 12 minutes and on one of 2 hours."""
    costs = {}
    for source in _LONG_FORMATS:
        (short_s, _), (long_s, megabytes) = (_made_up(source, s) for s in (_TWO_HOURS_S // 10, _TWO_HOURS_S))
        costs[source] = long_s
        yield Row(
            f"replay a two-hour {source} log",
            f"{megabytes:.0f} MB, {long_s:.1f} s",
            f"a tenth of it {short_s:.1f} s",
            "500 MB, and ten times the time",
            megabytes < 500 and long_s <= 10 * short_s,
        )
    for source in ("ros1-mavros", "db3-mavros"):
        yield cost_row(
            f"a two-hour {source} bag", costs[source], "as a tlog", costs["tlog-ardupilot"], _BAG_COST
        )


def _made_up(source: str, seconds: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        WRITERS[source](path := Path(folder, "log"), seconds)
        return _replay_process(path)


def _replay_process(path: Path) -> tuple[float, float]:
    """CPU seconds and peak megabytes."""
    # A child starts with its parent's peak, so the peak is read from within it, after exec.
    script = (
        "import atexit, sys; from flightwatch.cli.main import main;"
        "atexit.register(lambda: print(open('/proc/self/status').read(), file=sys.stderr)); main()"
    )
    before = os.times()
    done = subprocess.run(
        [sys.executable, "-c", script, "replay", str(path)], capture_output=True, text=True, check=True
    )
    after = os.times()
    cpu_s = after.children_user + after.children_system - before.children_user - before.children_system
    return cpu_s, int(done.stderr.partition("VmHWM:")[2].split()[0]) * 1024e-6
