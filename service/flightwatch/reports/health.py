"""`health --report`: each vehicle's vitals, flight by flight."""

from collections.abc import Iterable
from pathlib import Path

from flightwatch.health.flights import FlightHealth
from flightwatch.reports import html


def write_health_report(path: Path, flights: Iterable[FlightHealth]) -> None:
    """Each vehicle's flights come in order."""
    html.save(path, "health", {}, (html.data_element("flight", flight.to_json()) for flight in flights))
