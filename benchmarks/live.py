"""The live service, as a process on loopback: CPU, latency, memory and start-up."""

import bisect
import math
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path

from benchmarks.rows import Row
from flightwatch.config import Config
from flightwatch.engine import Engine
from flightwatch.inference.bundle import load_bundle
from flightwatch.replay import replay
from flightwatch.sources.mavlink.frames import FrameDecoder
from flightwatch.sources.mavlink.translate import WANTED, MavlinkTranslator
from flightwatch_models import DEMO_FLIGHT
from tests.runtime.autopilot import FAULT_S, tlog_records
from tests.runtime.process import Service, until
from tests.runtime.sender import Sender

FLIGHT = "sitl/copter/flight_004.tlog"
_FRAMES_AT_ONCE = 2000  # any more, and a busy machine would fall behind and skip
LISTENER = """
import sys
from pymavlink import mavutil
link = mavutil.mavlink_connection(sys.argv[1])
print(flush=True)
while True:
    link.recv_match(blocking=True)
"""
LIBRARIES = (
    "import click, fastapi, fastcrc, httptools, numpy, onnxruntime, prometheus_client, pywt, serial, uvicorn;"
    "import pymavlink.dialects.v20.ardupilotmega"
)
POLLERS = """
import http.client, sys, threading, time
def poll(number):
    connection = http.client.HTTPConnection(sys.argv[1])
    time.sleep(number * 0.002)
    while True:
        connection.request("GET", ("/alerts", "/metrics", "/status")[number % 3])
        connection.getresponse().read()
        time.sleep(0.1)
for number in range(50):
    threading.Thread(target=poll, args=(number,)).start()
"""


def rows(data: Path, quick: bool) -> Iterator[Row]:
    yield cpu(data / FLIGHT, seconds=15 if quick else 60)
    for polled in (False, True):
        yield latency(faults=5 if quick else 50, polled=polled)
    yield from memory(data, hours=1 if quick else 24)
    yield start_up(runs=3 if quick else 9)


def cpu(flight: Path, seconds: int) -> Row:
    """Both get every frame at the same moment, one frame a datagram, after 20 s of warm-up played fast."""
    records = [record for record in tlog_records(flight) if record[0] < 20 + seconds]
    warm = bisect.bisect(records, (20,))
    with serving() as (service, ours), child(LISTENER, (theirs := Sender()).source) as listener:
        listener.stdout.readline()
        for sender in (ours, theirs):
            sender.send([frame for _, frame in records[:warm]])
        pids = (service.process.pid, listener.pid)
        with ThreadPoolExecutor() as pool:
            before = [cpu_seconds(pid) for pid in pids]
            playing = [pool.submit(sender.play, records[warm:]) for sender in (ours, theirs)]
            scraper = HTTPConnection(service.url.removeprefix("http://"))
            while not all(each.done() for each in playing):
                scraper.request("GET", "/metrics")
                scraper.getresponse().read()
                time.sleep(1)
            own, bare = (
                (cpu_seconds(pid) - start) / seconds for pid, start in zip(pids, before, strict=True)
            )
        assert service.get("/recordings")["recordings"] and service.metric("windows_scored_total")
        until(lambda: service.metric("link_messages_total") == len(records), "every frame")
    what = "live CPU in real time, recording, with `/metrics` scraped each second"
    return Row(
        what, f"{own:.2%} of a core", f"a bare pymavlink listener: {bare:.2%}", "half", own <= bare / 2
    )


def latency(faults: int, polled: bool) -> Row:
    """The demo's fault again and again: the run-up fast, then its alarm in real time. Every event counts."""
    raised_s = next(
        alert.raised_s for alert in replay(DEMO_FLIGHT, load_bundle(), Config())[0].alerts if alert.is_alarm
    )
    run_up = [frame for time_s, frame in tlog_records() if FAULT_S - 20 <= time_s < raised_s - 1.5]
    fault = [record for record in tlog_records() if raised_s - 1.5 <= record[0] < raised_s + 1.5]
    deciders = deciding_frames(run_up, [frame for _, frame in fault], faults)
    sent_at, heard_at = [], []
    with (
        serving() as (service, sender),
        child(POLLERS if polled else "", service.url.removeprefix("http://")),
    ):
        stream = service.open("/alerts/stream")

        def listen() -> None:
            for line in stream:
                if line.startswith(b"data:") and '"subsystem":"link"' not in line.decode():
                    heard_at.append(time.monotonic())

        threading.Thread(target=listen, daemon=True).start()
        for indices in deciders:
            sender.send(run_up)
            times: list[float] = []
            sender.play(fault, on_sent=lambda _, times=times: times.append(time.monotonic()))
            sent_at += [None if index < 0 else times[index] for index in indices]
        until(lambda: len(heard_at) >= len(sent_at), "every event")
        delays = sorted(1000 * (heard - sent) for sent, heard in zip(sent_at, heard_at, strict=True) if sent)
    p99 = delays[math.ceil(0.99 * len(delays)) - 1]
    what = "deciding packet to `/alerts/stream`" + ", 50 clients polling at 10 Hz" * polled
    figure = f"{p99:.0f} ms at p99, median {statistics.median(delays):.0f} ms, {len(delays)} events"
    return Row(what, figure, "", "100 ms", p99 <= 100)


def deciding_frames(run_up: list[bytes], fault: list[bytes], faults: int) -> list[list[int]]:
    """For each playing, the index in `fault` of the frame that causes each event; negative in the run-up."""
    decoder, translator = FrameDecoder(WANTED), MavlinkTranslator()
    engine = Engine(load_bundle(), Config(), "mav1", "")
    return [
        [
            index
            for index, frame in enumerate(run_up + fault, -len(run_up))
            for event in engine.feed(translator.translate(decoder.decode(frame)))
            if event.alert.subsystem != "link"
        ]
        for _ in range(faults)
    ]


def memory(data: Path, hours: int) -> Iterator[Row]:
    """The simulated copter flights, faulty ones included, one after another and round again."""
    flights = sorted((data / "sitl/copter").glob("*.tlog"))
    sizes, flown_s, sent = [], 0.0, 0
    with serving("--record-cap", 100) as (service, sender):
        while flown_s < hours * 3600:
            records = tlog_records.__wrapped__(flights[len(sizes) % len(flights)])
            frames = [frame for _, frame in records]
            for first in range(0, len(frames), _FRAMES_AT_ONCE):
                part = frames[first : first + _FRAMES_AT_ONCE]
                sender.send([b"".join(part[at : at + 20]) for at in range(0, len(part), 20)])
                sent += len(part)
                until(
                    lambda sent=sent: service.metric("link_messages_total") == sent, "scoring", every_s=0.02
                )
            flown_s += records[-1][0]
            sizes.append(megabytes(service.process.pid, "VmRSS"))
        peak = megabytes(service.process.pid, "VmHWM")
        assert service.metric("scoring_skipped_total") == 0
    quarter = len(sizes) // 4
    early, late = statistics.median(sizes[quarter : 2 * quarter]), statistics.median(sizes[-quarter:])
    yield Row(
        f"live memory at its peak, over {hours} h of flight", f"{peak:.0f} MB", "", "125 MB", peak <= 125
    )
    what = f"live memory in the last quarter of those {hours} h"
    yield Row(
        what, f"{late:.1f} MB", f"the second quarter: {early:.1f} MB", "flat: within 2 MB", late - early <= 2
    )


def start_up(runs: int) -> Row:
    ours, theirs = [], []
    for _ in range(runs):
        start = time.monotonic()
        with serving():
            ours.append(time.monotonic() - start)
        start = time.monotonic()
        with child(LIBRARIES + ";print(flush=True)") as importer:
            importer.stdout.readline()
            theirs.append(time.monotonic() - start)
    own, bare = statistics.median(ours), statistics.median(theirs)
    return Row(
        "start to `/healthz`, by the clock",
        f"{own:.2f} s",
        f"importing its libraries: {bare:.2f} s",
        "twice",
        own <= 2 * bare,
    )


@contextmanager
def serving(*options: object) -> Iterator[tuple[Service, Sender]]:
    sender = Sender()
    with (
        tempfile.TemporaryDirectory() as state,
        Service("run", sender.source, "--state", state, *options) as service,
    ):
        yield service, sender


@contextmanager
def child(program: str, *arguments: str) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen([sys.executable, "-c", program, *arguments], stdout=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.kill()


def cpu_seconds(pid: int) -> float:
    """The scheduler's own count, which is far finer than the ticks in /proc/PID/stat."""
    return (
        sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) * 1e-9
    )


def megabytes(pid: int, name: str) -> float:
    return int(re.search(rf"{name}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024e-6
