"""The live page, in headless Chromium."""

import re
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

from flightwatch.config import Config
from flightwatch.decision.status import Watch
from flightwatch.http.server import serve
from flightwatch.http.state import LinkStats
from flightwatch.telemetry.streams import STREAMS, SUBSYSTEMS
from flightwatch_models import DEMO_FLIGHT
from tests.http.layout import on_a_phone, spoilt
from tests.http.support import (
    MARKUP,
    PATIENCE_S,
    WATCHED,
    closed,
    evidence,
    fly,
    opened,
    post,
)

expect = pytest.importorskip("playwright.sync_api").expect

TOKEN = "a-token-for-the-whole-fleet"


def tile(page, name):
    return page.locator(f"[data-subsystem={name}] .badge")


def test_the_demo_goes_from_healthy_to_the_motor_alert_to_connection_lost(page):
    command = [
        sys.executable,
        "-m",
        "flightwatch",
        "demo",
        "--serve",
        "--listen",
        "127.0.0.1:0",
        "--speed",
        "8",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as demo:
        try:
            page.goto(next(found[0] for line in demo.stderr if (found := re.search(r"http://\S+", line))))
            expect(page.locator("h1")).to_have_text("Healthy")
            expect(tile(page, "propulsion")).to_have_text("OK")
            expect(page.locator("h1")).to_have_text(re.compile("Warning|Critical"))
            expect(page.locator(".banner p")).to_contain_text(re.compile("motor", re.IGNORECASE))
            expect(tile(page, "propulsion")).to_have_text(re.compile("Warning|Critical"))
            expect(page.locator(".alert[open] [aria-label='Loss matrix'] canvas")).to_be_visible()
        finally:
            demo.terminate()
    expect(page.locator("h1")).to_have_text("Connection lost")
    expect(tile(page, "imu")).to_have_text("Unknown")


def test_the_page_follows_a_vehicle_on_a_phone_and_shows_markup_as_text(page, service, tmp_path):
    (tmp_path / "token").write_text(TOKEN)
    service.vehicle = MARKUP
    fly(service)
    page.set_viewport_size({"width": 360, "height": 740})
    with serve(service, ("127.0.0.1", 0), tmp_path / "token") as url:
        page.goto(f"{url}/?token={TOKEN}")
        expect(page.locator(".tile .badge")).to_have_text(
            ["OK", "Degraded", "Not watched", "Muted", "Not fitted"]
        )
        assert TOKEN not in page.url
        post(
            service,
            opened(evidence=evidence(MARKUP), severity="critical", channels=(MARKUP,), message=MARKUP),
        )
        expect(page.locator("h1")).to_have_text("Critical")
        for place in (".banner p", ".alert strong", ".alert code", "figcaption", ".fact"):
            expect(page.locator(place).first).to_contain_text(MARKUP)
        assert page.locator("img, b").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        service.link = LinkStats(up=False)
        post(service, closed())
        expect(page.locator("h1")).to_have_text("Not watching")
        expect(tile(page, "propulsion")).to_have_text("Not watched")
    expect(page.locator("h1")).to_have_text("Connection lost")
    fly(service)
    post(service, opened("while away", subsystem="imu"))
    with serve(service, ("127.0.0.1", int(url.rpartition(":")[2])), tmp_path / "token"):
        expect(tile(page, "imu")).to_have_text("Warning")
        expect(page.locator(".alert")).to_have_count(2)


def test_the_page_takes_under_5_kb_a_second(page, service):
    def count(request):
        sizes = request.sizes()
        asked.append((time.monotonic(), request.url, sum(sizes.values()) + 400))  # with TCP and IP headers

    degraded = Watch("degraded", 0.25, ("accel", "gyro"), "accel and gyro come at 2 Hz, and 10 Hz are needed")
    fly(service, subsystems=dict.fromkeys(SUBSYSTEMS, degraded), rates_hz=dict.fromkeys(STREAMS, 50.1))
    asked = []
    with serve(service, ("127.0.0.1", 0)) as url:
        page.goto(url)
        expect(page.locator("h1")).to_have_text("Partly watched")
        page.wait_for_timeout(1000)
        page.on("requestfinished", count)
        start = time.monotonic()
        while len(asked) < 4:
            assert time.monotonic() < start + PATIENCE_S
            page.wait_for_timeout(100)
        page.remove_listener("requestfinished", count)
    # The first request may have come at any moment of its second, so the time is that of the others.
    assert sum(size for *_, size in asked[1:]) / (asked[-1][0] - start) < 5000


def test_tiles_show_readiness_remedies_muting_and_sensitivity(page, service):
    service.config = Config(muted=frozenset({"mag.x"}), sensitivity={"imu": 2.0})
    fly(service, subsystems=WATCHED, airborne=False)
    on_a_phone(page)
    with serve(service, ("127.0.0.1", 0)) as url:
        page.goto(url)
        expect(page.locator("h1")).to_have_text("Ready")
        expect(page.locator(".tile .badge")).to_have_text(["Ready", "Ready"])
        expect(page.locator(".banner li")).to_contain_text(["Muted: mag.x", "Sensitivity changed: IMU"])
        slow = Watch("degraded", 0.0, ("gyro",), "the gyro is too slow", remedy="raise its rate")
        fly(service, subsystems=WATCHED | {"imu": slow}, time_s=11.0, windows_scored=7, window_score=0.4)
        expect(page.locator("h1")).to_have_text("Partly watched")
        expect(page.locator("[data-subsystem=imu]")).to_contain_text("too slow. Raise its rate. Sensitivity")
        expect(page.locator(".window-score")).to_contain_text("0.47 windows scored")
        assert not spoilt(page)
    expect(page.locator("h1")).to_have_text("Connection lost")
    expect(page.locator(".score")).to_have_text(["", "", ""])
    assert not spoilt(page)


def test_alerts_are_grouped_by_flight_and_on_a_phone_the_alarm_comes_first(page, service):
    fly(service)
    post(
        service,
        closed("a", raised_utc="2026-03-01T10:00:01.500Z"),
        closed("b", raised_utc="2026-03-01T10:00:08.000Z", raised_s=8.0),
        closed("the next day", raised_utc="2026-03-02T09:00:00.000Z", raised_s=8.5),
        opened("now", flight=2, raised_s=400.0, action="land soon"),
    )
    on_a_phone(page)
    with serve(service, ("127.0.0.1", 0)) as url:
        page.goto(url)
        expect(page.locator("h3.flight")).to_have_text(
            ["Flight 2no GPS time", "Flight 12026-03-02 09:00 UTC", "Flight 12026-03-01 10:00 UTC"]
        )
        expect(page.locator(".banner .action")).to_have_text("Land soon")
        expect(page.locator("main")).to_have_class("alarmed")
        assert page.locator(".active").bounding_box()["y"] < page.locator(".tile").first.bounding_box()["y"]
        assert not spoilt(page)


def test_each_recording_has_a_download_and_a_report(page, service):
    service.recordings.mkdir()
    shutil.copy(DEMO_FLIGHT, service.recordings / "00001-20260301T100000Z-alarm.tlog")
    fly(service)
    with serve(service, ("127.0.0.1", 0)) as url:
        page.goto(url)
        with page.expect_download() as download:
            page.get_by_role("link", name="Download").click()
        assert download.value.path().read_bytes() == DEMO_FLIGHT.read_bytes()
        with page.expect_popup(timeout=PATIENCE_S * 1000) as report:
            page.get_by_role("link", name="Report").click()
        expect(report.value.locator(".story")).to_contain_text("Alarm")


def test_a_visitor_is_asked_for_the_token_and_two_services_keep_their_own(page, service, tmp_path):
    tokens = {tmp_path / "one": "a+token/with+plus=signs", tmp_path / "other": TOKEN}
    with ExitStack() as stack:
        urls = []
        for path, token in tokens.items():
            path.write_text(token)
            urls.append(stack.enter_context(serve(service, ("127.0.0.1", 0), path)))
            page.goto(urls[-1])
            for typed, heading in (("wrong", "That token was refused"), (token, "Not watching")):
                page.get_by_label("Access token").fill(typed)
                page.get_by_role("button", name="Open").click()
                expect(page.locator("h1")).to_have_text(heading)
        assert [page.goto(url).status for url in urls] == [200, 200]
