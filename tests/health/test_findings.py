"""Vitals, and the steps and trends in them."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest

from flightwatch.health.changes import Series, fit_changes
from flightwatch.health.memory import Memory
from flightwatch.health.repairs import Repair, subsystems_of
from flightwatch.vehicle.health.balance import YAW, MotorLayout, find_balance
from tests.health.flying import flight, fly, measured, memory_of


def findings_of(parts, memory=None):
    memory = memory or Memory("key", "mav1")
    return [each.findings for part in parts for each in memory.add(part)]


def scaled(part, name, factor):
    return replace(part, vitals=part.vitals | {name: part.vitals[name] * factor})


def test_vitals_are_the_physical_quantities():
    part = measured(flight(1, ohms=0.03, shake=5.0, load=(0.0, 0.1)))
    assert part.airborne_s == pytest.approx(35, abs=2) and part.started_utc.startswith("2023-11-14T23:13")
    expected = {
        "battery_resistance.1": 0.03,
        "battery_sag.1": 0.45,
        "vibration.z": 5.0,
        "hover_throttle": 0.4,
        "hover_power": 235,
        "motor_effectiveness.1": 1 / 1.1,
        "motor_effectiveness.2": 1 / 0.9,
    }
    assert {name: part.vitals[name] for name in expected} == pytest.approx(expected, rel=0.06)
    assert part.vitals["yaw_imbalance"] == pytest.approx(0, abs=0.002), "the drag's yaw moment is taken out"


def test_sound_flights_give_no_finding_nor_does_a_new_load_or_a_pack_of_more_cells(sound):
    others = [measured(flight(20, load=(0.15, 0.15))), measured(flight(21, cells=6, ohms=0.03))]
    assert not any(findings_of(sound + others))


@pytest.mark.parametrize("motor", [1, 4])
def test_a_motor_that_wears_from_the_first_flight_is_named_by_nine_per_cent(motor):
    found = findings_of(measured(flight(n, weak={motor: 0.015 * n})) for n in range(7))
    (finding,) = found[-1]
    assert not any(found[:3])
    assert (finding.subsystem, finding.channels[0], finding.kind) == (
        "propulsion",
        f"output.{motor}",
        "trend",
    )
    assert finding.size == pytest.approx(0.09, rel=0.35) and len(finding.brief) <= 50


def test_wear_that_takes_hundreds_of_flights_never_becomes_normal(sound):
    chance, memory = random.Random(0), Memory("key", "mav1")
    parts = [scaled(chance.choice(sound), "battery_resistance.1", min(1.003**n, 2)) for n in range(400)]
    found = findings_of(parts, memory)
    assert not any(found[:100]) and all(found[200:])
    assert max(len(series.rows) for series in memory.series.values()) == 24


def test_a_step_stands_for_as_long_as_it_lasts_and_a_repair_starts_its_vital_afresh(sound):
    memory, shaking = memory_of(sound[:2]), [scaled(part, "vibration.y", 6) for part in sound * 3]
    found = findings_of(shaking, memory)
    assert [(each.channels, each.flights) for (each,) in found] == [
        (("vibration.y",), n) for n in range(1, 37)
    ]
    assert "from 3.0 m/s2 to 18.0 m/s2 for the last 36 flights" in found[-1][0].message
    memory.repair(Repair(1, subsystems_of(["battery"]), "battery"))
    assert memory.findings
    memory.repair(Repair(2, subsystems_of(["propeller"]), "propeller"))
    assert not memory.findings and not any(findings_of(shaking[:4], memory))


def test_a_finding_ends_with_its_cause(sound):
    parts = [*sound[:4], scaled(sound[4], "battery_resistance.1", 2), sound[5]]
    assert [[each.subsystem for each in found] for found in findings_of(parts)][-2:] == [["power"], []]


def test_flights_with_an_alarm_are_no_reference(sound):
    alarmed = [replace(part, alarms={"a": ("propulsion", "Motor 1 is weak")}) for part in sound]
    assert not memory_of(alarmed).normal().is_known
    unrelated = [replace(part, alarms={"a": ("gps", "GPS position jumped")}) for part in sound]
    assert memory_of(unrelated).normal().motors


def test_with_five_flights_a_motor_that_is_weak_from_take_off_raises_an_alarm(sound):
    samples = flight(30, weak={2: 0.15})
    assert fly(Memory("key", "mav1"), samples)[1] == []
    recorded, (alarm,) = fly(memory_of(sound[:5]), samples)
    assert (alarm.subsystem, alarm.ended_s) == ("propulsion", None) and alarm.raised_s < 24
    assert "output.2" in alarm.channels and recorded.alarms == (alarm.message,)


def test_in_flight_vibration_is_judged_against_two_flights_and_a_load_raises_nothing(sound):
    (alarm,) = fly(memory_of(sound[:2]), flight(31, shake=20))[1]
    assert alarm.raised_by == "vibration_history"
    assert fly(memory_of(sound[:5]), flight(32, load=(0.12, -0.12), shake=5))[1] == []


def test_a_memory_goes_through_json_unchanged(sound):
    memory = memory_of([*sound[:4], scaled(sound[4], "vibration.x", 6), replace(sound[5], ends_in_air=True)])
    assert memory.findings and memory.unfinished
    assert Memory.from_json(json.loads(json.dumps(memory.to_json()))) == memory


@pytest.mark.parametrize("count", [4, 6, 8])
def test_on_any_x_frame_a_load_makes_no_yaw_imbalance_and_a_weak_motor_is_named(count):
    balance = find_balance(MotorLayout(tuple(range(1, count + 1)), (), ()), np.ones((1, count)))
    assert balance.basis[:, :YAW].T @ balance.basis[:, YAW] == pytest.approx(0, abs=1e-9)
    assert balance.yaw_per_loss == pytest.approx(0.8 / count)
    for motor in range(count):
        assert balance.suspects(0.2 * balance.patterns[motor], np.full(3, 0.002)) == [motor]


@pytest.mark.parametrize("seed", range(5))
def test_each_change_is_the_least_squares_fit(seed):
    chance = np.random.default_rng(seed)
    values, noise = chance.normal(size=(12, 1)), chance.uniform(0.5, 2, (12, 1))
    series = Series(np.cumsum(chance.integers(1, 4, 12)).tolist(), [], (chance.random(12) < 0.8).tolist())
    changes = fit_changes(series, values, noise, 2)
    for shape, used, size, before in zip(
        changes.shapes, changes.used, changes.sizes, changes.before, strict=True
    ):
        assert [*size, *before] == pytest.approx(np.polyfit(shape, values[:, 0], 1, w=used / noise[:, 0]))
