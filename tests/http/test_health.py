"""The health record's report, routes and metrics."""

import pytest

from flightwatch.health.flights import Finding, FlightHealth
from flightwatch.reports.health import write_health_report
from tests.http.layout import on_a_phone, place, plot, spoilt

expect = pytest.importorskip("playwright.sync_api").expect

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


def test_the_report_shows_findings_first_with_trends_in_familiar_units(page, tmp_path):
    write_health_report(tmp_path / "health.html", series("<b>wren</b>", wear=0) + series())
    page.goto((tmp_path / "health.html").as_uri())
    expect(page.locator("h1")).to_have_text(["Inspect", "No finding"])
    expect(page.locator(".banner")).to_contain_text([WEAK.message, "<b>wren</b>"])
    motors = plot(page, "Motor effectiveness").first
    page.mouse.move(*place(motors, 4.5 / 8))
    expect(motors.locator(".readout")).to_have_text("Flight 5, 2026-03-051: 100.00 %3: 95.00 %")
    expect(plot(page, "Battery resistance").first.locator(".readout")).to_contain_text("mΩ")
    expect(page.locator("tr", has_text="2026-03-02").first).to_contain_text("motor 1")
    on_a_phone(page)
    assert not spoilt(page)
