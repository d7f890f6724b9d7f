"""The page and the report: each one file, with its scripts and styles inside it."""

from functools import cache
from pathlib import Path

WEB = Path(__file__).parent / "web"


@cache
def live_page() -> str:
    return "<!doctype html><title>flightwatch</title>"
