"""The health record's report, routes and metrics."""

import json

import pytest

from flightwatch.health.memory import Memory
from flightwatch.health.record import HealthRecord
from flightwatch.http import state as state_module
from flightwatch.http.state import ServiceState
from flightwatch.reports.health import write_health_report
from tests.http.layout import on_a_phone, place, plot, spoilt
from tests.http.support import WATCHED, WEAK, fly, series, served, until

expect = pytest.importorskip("playwright.sync_api").expect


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


@pytest.fixture
def worn(tmp_path, monkeypatch):
    """A service whose vehicle stands on the ground, with a finding on its record."""
    monkeypatch.setattr(state_module, "DEAD_AFTER_S", 1e6)
    memory = json.dumps(Memory("kestrel", "kestrel", label="kestrel").to_json())
    HealthRecord(tmp_path).save([("kestrel", memory)], [("kestrel", flight) for flight in series()])
    with ServiceState(tmp_path, "test", "kestrel") as service, served(service) as client:
        until(lambda: service.health.flights(vehicle="kestrel"))
        service.health.latest, service.health.findings = series()[-1], (WEAK,)
        fly(service, subsystems=WATCHED, airborne=False)
        yield client


def test_the_record_is_served_in_pages_and_as_metrics(worn):
    def numbers(**query):
        return [flight["number"] for flight in worn.get("/health/flights", params=query).json()["flights"]]

    assert worn.get("/health/flights").json() == {"flights": [flight.to_json() for flight in series()]}
    assert (numbers(limit=2), numbers(limit=2, before=7), numbers(vehicle="other")) == ([7, 8], [5, 6], [])
    metrics = worn.get("/metrics").text
    assert 'flightwatch_vital{name="motor_effectiveness.3"} 0.92\n' in metrics
    assert 'flightwatch_health_findings{subsystem="propulsion",vital="motor_effectiveness.3"} 1\n' in metrics


def test_before_take_off_the_page_says_what_to_inspect(page, worn):
    on_a_phone(page)
    page.goto(str(worn.base_url))
    expect(page.locator(".banner")).to_contain_text("Inspect before the next flight")
    expect(page.locator(".banner li, .findings li")).to_have_text([WEAK.message] * 2)
    page.get_by_text("Trends over 8 flights").click()
    expect(plot(page, "Motor effectiveness").locator("canvas")).to_be_visible()
    assert not spoilt(page)
