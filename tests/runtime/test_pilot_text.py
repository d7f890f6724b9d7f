from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flightwatch.runtime.pilot_text import CRITICAL, ERROR, alarm_text, ended_text
from tests.runtime.test_notifier import MOTOR


@pytest.mark.parametrize(
    ("headline", "action", "text"),
    [
        ("Motor 1 is losing thrust", "land soon", "Motor 1 is losing thrust: land soon"),
        ("Motor 1 is losing thrust", "", "Motor 1 is losing thrust"),
        (
            "Accelerometer reads wrong",
            "do not trust the accelerometer",
            "Accelerometer reads wrong: do not trust it",
        ),
        (
            "The motor on output 12 has lost all its thrust",
            "land now",
            "Motor on output 12 lost all its thrust: land now",
        ),
        (
            "Vibration has risen sharply",
            "inspect before the next flight",
            "Vibration risen: inspect before next flight",
        ),
    ],
)
def test_a_warning_carries_the_action(headline, action, text):
    told = alarm_text(replace(MOTOR, message=f"{headline}: a reason", action=action))
    assert (told.severity, told.text) == (ERROR, text)


@given(st.text(), st.sampled_from(["", "land now", "land soon"]))
def test_any_text_fits_keeps_its_action_and_differs_when_critical(message, action):
    alert = replace(MOTOR, message=message, action=action)
    warning, critical = alarm_text(alert), alarm_text(replace(alert, severity="critical"))
    assert all(len(told.text.encode("ascii")) <= 50 for told in (warning, critical, ended_text(alert)))
    assert warning.text.endswith(action) and critical.text.startswith(action.upper() or "CRITICAL")
    assert critical.severity == CRITICAL and critical.text != warning.text
