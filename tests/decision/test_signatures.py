"""The tables of rules, signatures and wording agree with each other."""

import pytest

from flightwatch.alerts.catalogue import CATALOGUE
from flightwatch.decision.health_rules import GROUND_RULES, HEALTH_BIT_RULES, HISTORY_RULES
from flightwatch.decision.rules import RULES
from flightwatch.decision.signatures import SIGNATURES, explains, unusual
from flightwatch.telemetry.streams import CHANNELS, STREAMS, SUBSYSTEMS
from flightwatch.vehicle.vehicle import Vehicle

EVERY_RULE = (*RULES, *HISTORY_RULES, *GROUND_RULES, *HEALTH_BIT_RULES)
FAULTS = {rule.fault for rule in EVERY_RULE} | {unusual(name) for name in SUBSYSTEMS if name != "link"}


def test_every_fault_has_a_signature_and_words_for_the_pilot():
    assert FAULTS - SIGNATURES.keys() == FAULTS - CATALOGUE.keys() == set()
    for fault in FAULTS:
        message = CATALOGUE[fault].message("part")
        assert CATALOGUE[fault].action and message[0].isupper() and "{" not in message


def test_a_signature_moves_only_faults_that_exist():
    assert {moved for signature in SIGNATURES.values() for moved in signature.also_moves} <= FAULTS


def test_no_two_rules_or_residuals_share_a_name():
    residuals = {rule.residual for rule in EVERY_RULE}
    assert len({rule.name for rule in EVERY_RULE}) == len(EVERY_RULE)
    assert len({residual.name for residual in residuals}) == len(residuals)


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_a_rule_is_well_formed(rule):
    residual = rule.residual(Vehicle())
    assert rule.tolerance > 0 and residual.unit and (rule.follow_s or not rule.priors)
    assert {*residual.channels, *residual.compared_with, *rule.blames} <= CHANNELS.keys()
    assert all(need.stream in STREAMS and need.least_hz <= need.full_hz for need in residual.needs)
    assert (
        residual.part(next(iter(residual.channels), "output.1")) or "{" not in CATALOGUE[rule.fault].headline
    )


@pytest.mark.parametrize(
    ("cause", "effect"),
    [
        ("motor", "vibration"),
        ("motor", "vibration_history"),
        ("motor", "impact"),
        ("spin", "gyro"),
        ("gps_jump", "airspeed"),
        ("airspeed", "elevator"),
        ("gyro", unusual("compass")),
    ],
)
def test_a_fault_explains_what_it_sets_off(cause, effect):
    assert explains(cause, effect)


@pytest.mark.parametrize(
    ("cause", "effect"),
    [
        ("vibration", "elevator"),
        ("vibration", "motor"),
        ("gyro", "motor"),
        ("compass", "engine"),
        ("barometer", "battery"),
        ("battery", unusual("gps")),
        ("impact", unusual("custom")),
    ],
)
def test_and_nothing_else(cause, effect):
    assert not explains(cause, effect)
