"""The report, in headless Chromium."""

import math
import tracemalloc
from array import array
from collections import Counter
from contextlib import closing
from dataclasses import replace

import pytest

from flightwatch.alerts.alert import Evidence
from flightwatch.archive import FileResult
from flightwatch.config import Config
from flightwatch.decision.status import Watch
from flightwatch.history import Gap, History, Moment, Trace
from flightwatch.replay import Replay, replay
from flightwatch.reports.report import ReportWriter
from tests.detection.simulation import default_bundle
from tests.http.layout import on_a_phone, place, plot, spoilt, times
from tests.http.support import MARKUP, WATCHED, alert, evidence, status

expect = pytest.importorskip("playwright.sync_api").expect

SECONDS = [second for second in range(100) if not 20 < second < 30]


def trace(values):
    hops = [second + tenth / 10 for second in SECONDS for tenth in range(10)]
    return Trace(array("d", hops), array("d", [value for time in hops for value in values(time)]))


def flight(*alerts, plots=None, vehicle="kestrel", **fields):
    defaults = {
        "timeline": [Moment(t, True, "AUTO", t, {"propulsion": t / 25, "imu": 0.25}, 0.5) for t in SECONDS],
        "flights": [(5.0, 99.0)],
        "airborne_s": 94.0,
        "coverage": WATCHED,
        "watched_s": Counter(dict.fromkeys(WATCHED, 94)),
    }
    plots = {each.id: plots or evidence() for each in alerts}
    return Replay(vehicle, status(windows_scored=90), History(**defaults | fields), list(alerts), plots)


def crash():
    """A compass that is 30 uT off from 80 s, and what came of it."""
    ticks = [70 + tenth / 10 for tenth in range(200)]
    error = [3e-5 * (time >= 80) for time in ticks]
    unread = [[math.nan] * 200] * 2
    plots = Evidence(
        ticks,
        ["mag.x", "attitude.yaw", "residual.compass_strength"],
        ["T", "rad", "T"],
        [[2e-5 + each for each in error], [math.pi / 2] * 200, error],
        [[2e-5] * 200, *unread],
        [[2e5 * each for each in error], *unread],
        [[0.5] * 200, *unread],
        [None, None, 1.2e-5],
    )
    alarm = alert(
        severity="critical", subsystem="compass", channels=("mag.x",), onset_s=80.0, raised_s=80.6, score=9.0,
        message="Compass reads wrong: the field has changed", action="land now", size=3e-5, unit="T",
        raised_by="autoencoder",
    )  # fmt: skip
    traces = {
        "height": trace(lambda time: [time]),
        "attitude": trace(lambda time: [math.radians(time / 2), 0.1, 0.2]),
        "attitude_target": trace(lambda time: [math.radians(10), 0.1]),
        "output": trace(lambda time: [0.5, 0.6, time / 100, *[-1] * 13]),
        "vibration": trace(lambda time: [3, 4, 5]),
        "voltage": trace(lambda time: [16 - time / 100]),
        "gps": trace(lambda time: [47.123456 + time / 111_195, 8, 400]),
    }
    return flight(
        alarm,
        plots=plots,
        traces=traces,
        motors=[0, 1, 2],
        gaps=[Gap(21, 30, True)],
        outcomes=[(86.0, "loss_of_control"), (98.0, "impact"), (98.5, "impact")],
        autopilot_events=[(time, "EKF failsafe") for time in (83.0, 84.0, 85.0)],
        autopilot_warnings=[(time, "EKF variance") for time in (83.0, 84.0)],
        coverage=WATCHED | {"compass": WATCHED["imu"], "gps": Watch("degraded", 0, (), "GPS is too slow")},
        watched_s=Counter(propulsion=94, imu=94, compass=94, gps=47),
        lapses={"gps": Watch("degraded", 0, (), "GPS is too slow", remedy="log it at 5 Hz")},
    )


def fleet():
    blind = {"imu": Watch("not_watched", 0.0, ("gyro",), "no gyro")}
    later = alert("later", severity="critical", raised_s=50.0, message="Grave")
    return [
        FileResult("north/healthy", [flight(vehicle="mav1", started_utc="2026-03-01T10:00:00.000Z")]),
        FileResult("south/blind", [flight(vehicle="mav1", coverage=blind, watched_s=Counter())]),
        FileResult("broken", error="broken: it is empty"),
        FileResult("mild", [flight(alert(score=1.1), vehicle="mav1", board_id="002b002c3230510b39343831")]),
        FileResult("strong", [flight(alert(score=9.0), started_utc="2025-01-01T10:00:00.000Z")]),
        FileResult("logs/2026_survey_campaign/two_alarms_00000012.BIN", [flight(alert(), later)]),
    ]


@pytest.fixture
def show(page, tmp_path):
    def show(*results, config=None, skipped=()):
        with closing(ReportWriter(tmp_path / "report.html", config or Config(), len(results))) as writer:
            for result in results:
                writer.add(result if isinstance(result, FileResult) else FileResult("a.tlog", [result]))
            writer.save(skipped)
        page.goto((tmp_path / "report.html").as_uri())

    return show


def test_a_crash_is_told_in_order_with_what_to_do(page, show):
    show(crash(), config=Config(sensitivity={"imu": 0.5}, muted=frozenset({"baro"})))
    expect(page.locator(".story li")).to_have_text(
        [
            "5.0 sTake-off",
            "21.0 sNo data for 9 s",
            "80.0 sFirst sign in mag.x",
            "80.6 sAlarm Compass reads wrong",
            "83.0 sAutopilot EKF failsafe, 3 times until 85 s",
            "86.0 sLoss of control",
            "98.0 sImpact",
        ]
    )
    for words in ("Land now", "EKF failsafe, 3 times", "Muted: baro"):
        expect(page.locator(".banner")).to_contain_text(words)
    for words in ("size 30 µT", "raised by the autoencoder"):
        expect(page.locator(".facts")).to_contain_text(words)
    expect(page.locator("[data-subsystem=imu]")).to_contain_text("Sensitivity \u00d70.5")
    expect(page.locator("[data-subsystem=propulsion] .score")).to_have_text("4.0")
    expect(page.locator("[data-subsystem=gps] .badge")).to_have_text("Partly watched")
    expect(page.locator("tr", has_text="GPS")).to_contain_text("50 %GPS is too slowLog it at 5 Hz")
    expect(page.locator("tr", has_text="EKF variance")).to_contain_text("2 times")
    expect(page.locator(".window-score")).to_contain_text("0.590 windows scored", use_inner_text=False)
    expect(page.locator("footer")).to_contain_text("Written 20")
    assert "47.123" not in page.content(), "the ground track gives no position away"


def test_the_blamed_channel_comes_first_in_familiar_units_with_the_limit_and_a_scale(page, show):
    show(crash())
    expect(page.locator(".evidence figcaption")).to_contain_text(
        ["mag.xµT", "attitude.yawdegrees", "limit 12 µT", "01.56", "Edges"]
    )
    page.mouse.move(*place(plot(page, "mag.x"), 0.75))
    expect(plot(page, "mag.x").locator(".readout")).to_contain_text("mag.x: 50.0 µTexpected: 20.0 µT")
    expect(plot(page, "attitude.yaw").locator(".readout")).to_contain_text("90.0")
    expect(plot(page, "Loss matrix").locator(".readout")).to_contain_text("mag.x: 6")
    assert all(page.locator(".plot").evaluate_all("plots => plots.map((plot) => plot.dataset.unit)"))


def test_a_mouse_reads_and_zooms_every_plot_at_once(page, show):
    show(crash())
    roll, height = plot(page, "Roll"), plot(page, "Height")
    page.mouse.move(*place(roll, 0.6))
    expect(roll.locator(".readout")).to_have_text("60.0 sroll: 30.0°target: 10.0°")
    expect(height.locator(".readout")).to_have_text("60.0 s60.0 mAUTO")
    expect(plot(page, "Motor outputs").locator(".readout")).to_contain_text("3: 60")
    expect(plot(page, "Ground track").locator(".readout")).to_contain_text("60.0 m north")
    page.mouse.move(*place(roll, 0.25))
    for name in ("Roll", "Height", "Vibration", "Battery voltage", "Ground track"):
        expect(plot(page, name).locator(".readout")).to_contain_text("no data")
    page.mouse.move(*place(roll, 0.75))
    page.mouse.down()
    page.mouse.move(*place(roll, 0.85))
    page.mouse.up()
    for name in ("Roll", "Height", "mag.x", "Loss matrix", "IMU: score"):
        assert times(plot(page, name)) == pytest.approx([75, 85], abs=0.2)
    roll.dblclick()
    assert times(height) == [0, 100]


def test_fingers_read_and_zoom_on_a_phone_where_nothing_is_cut(page, show):
    def touch(kind, *shares):
        points = [dict(zip("xy", place(roll, share), strict=True)) for share in shares]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    on_a_phone(page)
    show(crash())
    assert not spoilt(page)
    assert page.locator(".alert").bounding_box()["y"] < page.locator(".tile").first.bounding_box()["y"]
    roll, screen = plot(page, "Roll"), page.context.new_cdp_session(page)
    page.touchscreen.tap(*place(roll, 0.6))
    expect(roll.locator(".readout")).to_contain_text("target: 10.0°")
    touch("touchStart", 0.4, 0.6)
    touch("touchMove", 0.1, 0.9)
    touch("touchEnd")
    expect(page.get_by_text("Show all")).to_be_visible()
    assert times(plot(page, "Height")) == pytest.approx([37.5, 62.5], abs=1)
    page.get_by_text("Show all").tap()
    assert times(roll) == [0, 100]


@pytest.mark.parametrize("results", [[crash()], fleet()], ids=["flight", "fleet"])
def test_paper_holds_every_plot_and_column_whole(page, show, results):
    show(*results)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.set_viewport_size({"width": 703, "height": 1000})  # A4 less its margins
    page.emulate_media(media="print")
    assert not spoilt(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 703
    expect(page.locator("thead").first).to_be_visible()


def test_plots_are_drawn_for_paper_before_the_browser_lays_it_out(page, show):
    show(crash())
    widths = "[...document.querySelectorAll('.uplot canvas')].map((canvas) => canvas.width)"
    on_paper = page.evaluate(
        f"async () => {{ await dispatchEvent(new Event('beforeprint')); return {widths} }}"
    )
    assert 600 < max(on_paper) <= 703


def test_the_fleet_is_named_sorted_filtered_and_grouped(page, show):
    def column(name):
        return page.locator(f"td[data-heading='{name}']")

    show(*fleet(), skipped=[("notes.txt", "it is not a log")])
    expect(column("File").locator("a")).to_contain_text(
        ["two_alarms", "strong", "mild", "broken", "blind", "healthy"]
    )
    expect(column("Vehicle")).to_contain_text(["kestrel", "board 002b002c", "/south", "/north"])
    expect(page.locator("tbody tr").first).to_contain_text("50.0 sGrave")
    expect(page.locator("tr", has_text="notes.txt")).to_contain_text("It is not a log")
    page.get_by_role("button", name="Date").click()
    expect(column("Date").first).to_contain_text("2025-01-01")
    page.get_by_role("button", name="Date").click()
    expect(column("Date").first).to_contain_text("2026-03-01")
    page.get_by_label("Group by").select_option("Vehicle")
    expect(page.locator(".group", has_text="kestrel")).to_have_text("kestrel2")
    page.get_by_label("Filter").fill("MAV1 south")
    expect(page.locator("td a")).to_have_text(["south/blind"])
    page.get_by_label("Filter").fill("")
    page.locator(".counts").get_by_text("Warning").click()
    expect(page.locator("td a")).to_have_count(2)
    page.locator(".counts").get_by_text("Warning").click()
    on_a_phone(page)
    assert not spoilt(page)
    for name, state in (("blind", "Not watched"), ("broken", "Unreadable"), ("healthy", "Healthy")):
        page.get_by_role("link", name=name).click()
        expect(page.locator("h1")).to_have_text(state)
        assert not spoilt(page)
        page.get_by_text("All flights").click()


def test_markup_stays_text(page, show):
    marked = flight(
        alert(channels=(MARKUP,), message=MARKUP, action=MARKUP),
        plots=replace(evidence(MARKUP), units=[MARKUP]),
        vehicle=MARKUP,
        autopilot_events=[(1.0, MARKUP)],
    )
    show(FileResult(MARKUP, [marked]), skipped=[(MARKUP, MARKUP)])
    page.get_by_role("link", name="onerror").click()
    for where in (".fact >> nth=1", ".banner p", ".banner li", ".story", ".alert code", "figcaption"):
        expect(page.locator(where).first).to_contain_text(MARKUP)
    assert page.locator("img, b").count() == 0


def test_memory_does_not_grow_with_the_archive(tmp_path):
    def peak(count):
        tracemalloc.start()
        with closing(ReportWriter(tmp_path / "report.html", Config(), count)) as writer:
            for _ in range(count):
                writer.add(result)
            writer.save()
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    result = FileResult("a.tlog", [crash()])
    few, many = peak(2), peak(12)
    assert many - few < (tmp_path / "report.html").stat().st_size / 4


@pytest.mark.parametrize(
    "file",
    [
        "sitl/copter/flight_059.tlog",
        "field/dataflash-text/loganalyzer-mechanical-fail/mechanical_fail.log",
        "field/dataflash/forum-13645-quad/log_0036_mechanical_failure.bin",
    ],
)
def test_each_alarm_of_a_real_replay_plots_its_first_channel_with_a_unit(page, show, data, file):
    (result,) = replay(data / file, default_bundle(), Config(), keep_traces=True)
    show(result)
    cards = page.locator(".alert:not(.info)").all()
    assert len(cards) == sum(each.is_alarm for each in result.alerts) > 0
    for card in cards:
        blamed = card.locator("code").first.text_content()
        assert card.locator("figcaption").first.text_content().startswith(blamed)
    assert page.locator(".evidence .plot[data-unit=ratio]").count() == 0, "a channel came with no unit"
    for name in ("Roll", "Motor outputs", "Ground track"):
        expect(plot(page, name).locator("canvas")).to_be_visible()
