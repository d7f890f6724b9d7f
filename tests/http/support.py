"""Made-up alerts and statuses, and a real server to post them to."""

import json
import shutil
import time
from contextlib import contextmanager

import httpx
import pytest

from flightwatch.alerts.alert import Alert, AlertEvent, Evidence
from flightwatch.decision.status import Status, Watch
from flightwatch.health.flights import Finding, FlightHealth
from flightwatch.http.server import serve
from flightwatch.http.state import LinkStats

MARKUP = '</script><img src=x onerror="document.title=1"><b>&amp;'
PATIENCE_S = 60
WATCHED = dict.fromkeys(("propulsion", "imu"), Watch("watched", 0.25, (), ""))


def alert(id="a1", **fields):
    defaults = {
        "vehicle": "kestrel",
        "flight": 1,
        "raised_utc": None,
        "bundle": "test",
        "severity": "warning",
        "subsystem": "propulsion",
        "kind": "thrust_loss",
        "channels": ("output.1",),
        "onset_s": 1.0,
        "raised_s": 1.5,
        "ended_s": None,
        "score": 1.25,
        "message": "Motor 1 is losing thrust: it is driven harder",
    }
    return Alert(id=id, **defaults | fields)


def evidence(channel="output.1"):
    rows = ([0.5, 0.5, 0.75], [0.5, 0.5, 0.5], [0.0, 0.0, 4.0], [0.0, 2.0, 0.0])
    return Evidence([0.5, 1.0, 1.5], [channel], ["0 to 1"], *([row] for row in rows))


def opened(id="a1", evidence=None, **fields):
    return AlertEvent("opened", alert(id, **fields), evidence)


def closed(id="a1", **fields):
    return AlertEvent("closed", alert(id, ended_s=9.0, **fields))


def status(time_s=10.0, **fields):
    defaults = {
        "airframe": "multirotor",
        "firmware": "ArduCopter V4.6.2",
        "mode": "AUTO",
        "armed": True,
        "airborne": True,
        "flight": 1,
        "subsystems": {
            "propulsion": Watch("watched", 0.25, (), ""),
            "imu": Watch("degraded", 0.5, ("gyro",), "gyro is too slow"),
            "compass": Watch("not_watched", 0.0, ("mag",), "no mag"),
            "power": Watch("muted", 0.0, (), "muted in the config"),
            "airspeed": Watch("not_watched", 0.0, (), "", applies=False),
        },
        "rates_hz": {"accel": 50.0},
        "late_samples": 2,
        "invalid_samples": 3,
        "segments": 1,
    }
    return Status(time_s=time_s, **defaults | fields)


def fly(service, **fields):
    service.link = LinkStats(up=True, messages=100, lost_messages=4)
    service.set_status(status(**fields))
    service.beat()


def post(service, *events):
    """Returns once the events are being served."""
    target = service.alerts.revision + len(events)
    service.publish(events)
    until(lambda: service.alerts.revision >= target)


def until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return result


@contextmanager
def served(service, **options):
    with (
        serve(service, ("127.0.0.1", 0), **options) as url,
        httpx.Client(base_url=url, timeout=PATIENCE_S, trust_env=False) as client,
    ):
        yield client


def events_of(response):
    """Server-sent events as (id, name, alert)."""
    fields = {}
    for line in response.iter_lines():
        name, _, value = line.partition(": ")
        fields[name] = value
        if not line and "data" in fields:
            yield fields["id"], fields["event"], json.loads(fields.pop("data"))


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed: see .ci/setup.d/ground.sh")


WEAK = Finding(
    "propulsion", ("output.3",), "Motor 3 has lost 8 % over six flights", "Motor 3 is weak",
    "motor_effectiveness.3", "trend", 0.08, "share", 6,
)  # fmt: skip


def series(vehicle="kestrel", wear=0.01):
    return [
        FlightHealth(
            vehicle,
            number,
            f"2026-03-{number:02}T10:00:00Z",
            300.0,
            {
                "battery_resistance.1": 0.02,
                "motor_effectiveness.1": 1.0,
                "motor_effectiveness.3": 1 - wear * number,
            },
            findings=(WEAK,) * (wear * number >= 0.08),
            repairs=("motor 1",) * (number == 2),
        )
        for number in range(1, 9)
    ]
