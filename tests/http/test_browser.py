"""The page and the report in headless Chromium."""

import re
import subprocess
import sys
import time
from collections import Counter

import pytest

from flightwatch.archive import FileResult
from flightwatch.decision.status import Watch
from flightwatch.history import History, Moment
from flightwatch.http.server import serve
from flightwatch.http.state import LinkStats
from flightwatch.replay import Replay
from flightwatch.reports.report import write_report
from flightwatch.telemetry.streams import STREAMS, SUBSYSTEMS
from tests.http.support import (
    MARKUP,
    PATIENCE_S,
    alert,
    closed,
    evidence,
    fly,
    opened,
    post,
    program,
    status,
)

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=PATIENCE_S * 1000)

TOKEN = "a-token-for-the-whole-fleet"


@pytest.fixture(scope="module")
def browser():
    offline = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    chromium = program("chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=offline)


@pytest.fixture
def page(browser):
    """A test fails if a script throws, or if anything is asked of another machine."""
    page, errors, requests = browser.new_page(), [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: requests.append(request.url))
    yield page
    page.close()
    assert not errors
    assert all(url.startswith(("http://127.0.0.1:", "file:", "data:")) for url in requests)


def tile(page, name):
    return page.locator(f"[data-subsystem={name}] .badge")


def flight(*alerts, watched=True, channel="output.1"):
    coverage = status().subsystems if watched else {"imu": Watch("not_watched", 0.0, ("gyro",), "no gyro")}
    timeline = [Moment(float(t), True, "AUTO", 10.0 + t, {"propulsion": t / 9}) for t in range(9)]
    history = History(
        timeline=timeline,
        flights=[(0.0, 8.0)],
        airborne_s=8.0,
        watched_s=Counter(dict.fromkeys(coverage, 8 * watched)),
        coverage=coverage,
    )
    return Replay("kestrel", status(), history, list(alerts), {each.id: evidence(channel) for each in alerts})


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


def test_a_report_of_many_opens_on_the_worst_and_shows_markup_as_text(page, tmp_path):
    outcomes = [
        FileResult("healthy", [flight()]),
        FileResult("blind", [flight(watched=False)]),
        FileResult("broken", error="broken: it is empty"),
        FileResult("mild", [flight(alert(score=1.1))]),
        FileResult("strong", [flight(alert(score=9.0))]),
        FileResult(MARKUP, [flight(alert(severity="critical", channels=(MARKUP,)), channel=MARKUP)]),
    ]
    write_report(tmp_path / "report.html", outcomes)
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("td a")).to_have_text([MARKUP, "strong", "mild", "broken", "blind", "healthy"])
    page.locator("td a").first.click()
    expect(page.locator("h1")).to_have_text("Critical")
    expect(page.locator(".alert code")).to_have_text(MARKUP)
    expect(page.locator("figcaption").first).to_contain_text(MARKUP)
    for plot in ("Height, modes and alarms over time", "Loss matrix", "Edges"):
        expect(page.locator(f"[aria-label='{plot}'] canvas")).to_be_visible()
    expect(page.locator("tr", has_text="Compass")).to_contain_text("no mag")
    assert page.locator("img").count() == 0
    for name, state in (("blind", "Not watched"), ("broken", "Unreadable")):
        page.get_by_text("All flights").click()
        page.get_by_role("link", name=name).click()
        expect(page.locator("h1")).to_have_text(state)
