"""From `check`, through arming and a fault, to the text at a ground station."""

import json
import math
from contextlib import contextmanager

from pymavlink.dialects.v20 import ardupilotmega as mav

from flightwatch.runtime.pilot_text import ERROR
from tests.runtime.process import Service, flightwatch, is_alarm, until
from tests.sitl.simulators import (
    ARDUPILOT_SOURCE,
    PX4_SOURCE,
    TELEM2,
    ardupilot,
    needs,
    px4,
    quad_on_outputs_9_to_12,
)

COPTER, PLANE, PX4 = "FLIGHTWATCH_ARDUCOPTER", "FLIGHTWATCH_ARDUPLANE", "FLIGHTWATCH_PX4"
COPTER_GUIDED, PLANE_GUIDED = 4, 15


@contextmanager
def watching(ground, source, folder, airframe):
    """Checks the vehicle first. Afterwards, the recording must tell the same as the flight did."""
    ground.wait_for_position()
    bench = flightwatch("check", *source, "--seconds", 60)
    print(bench.stdout)
    assert bench.returncode == 0 and airframe in bench.stdout
    ground.text_with("TEST from Flightwatch")
    with Service("run", *source, "--state", folder / "state") as service:
        until(lambda: service.get("/status")["state"] == "ready", "the service to be ready")
        yield service
        live = min(service.alarms(), key=lambda alarm: alarm["raised_s"])
        assert not service.problems()
    ground.text_with("stopped: NOT watching")
    replayed = flightwatch("replay", folder / "state" / "recordings", "--json").stdout.splitlines()
    first = min(filter(is_alarm, map(json.loads, replayed)), key=lambda alarm: alarm["raised_s"])
    assert (first["subsystem"], first["channels"][0]) == (live["subsystem"], live["channels"][0])
    assert not any("too fast" in text for *_, text in ground.autopilot_texts)


def fly_healthy(ground, service):
    ground.climb_to(8)
    ground.fly_for(20)
    assert "motors" in ground.text_with("Flightwatch watching: ")[2]
    assert not service.alarms() and all(severity > ERROR for _, severity, _ in ground.texts[1:])


def weaken_motor(ground, service, output, to):
    ground.set_parameter("SIM_ENGINE_FAIL", output - 1)
    onset_s = ground.time_s
    ground.set_parameter("SIM_ENGINE_MUL", to)
    told_s, severity, text = ground.text_with("otor 1")
    assert told_s - onset_s < 10 and severity <= ERROR and "land" in text.lower()
    (alarm,) = service.alerts(subsystem="propulsion")
    assert f"output.{output}" in alarm["channels"]


def fly_copter(folder, model, parameters, first_output):
    with (
        ardupilot(COPTER, folder, model, ["default_params/copter.parm"], parameters) as ground,
        watching(ground, ARDUPILOT_SOURCE, folder, "multirotor") as service,
    ):
        ground.set_mode(COPTER_GUIDED)
        ground.arm()
        ground.command(mav.MAV_CMD_NAV_TAKEOFF, 0, 0, 0, 0, 0, 0, 20)
        fly_healthy(ground, service)
        weaken_motor(ground, service, first_output, to=0.75)


@needs(COPTER)
def test_the_trial_in_the_docs(tmp_path):
    fly_copter(tmp_path, "+", {}, first_output=1)


@needs(COPTER)
def test_a_copter_with_its_motors_on_outputs_9_to_12(tmp_path):
    fly_copter(tmp_path, *quad_on_outputs_9_to_12(tmp_path), first_output=9)


@needs(PLANE)
def test_a_quadplane(tmp_path):
    with (
        ardupilot(
            PLANE, tmp_path, "quadplane", ["default_params/quadplane.parm"], {"BATT_MONITOR": 4, **TELEM2}
        ) as ground,
        watching(ground, ARDUPILOT_SOURCE, tmp_path, "VTOL") as service,
    ):
        ground.set_mode(PLANE_GUIDED)
        ground.arm()
        ground.command(mav.MAV_CMD_NAV_TAKEOFF, 0, 0, 0, 0, 0, 0, 20)
        fly_healthy(ground, service)
        weaken_motor(ground, service, output=5, to=0.75)


@needs(PX4)
def test_a_px4_quadcopter(tmp_path):
    """Its stock simulator cannot weaken a motor, so the barometer jumps by 25 m."""
    with px4(tmp_path, "quadx") as ground, watching(ground, PX4_SOURCE, tmp_path, "multirotor") as service:
        ground.set_parameter("MIS_TAKEOFF_ALT", 15)
        ground.command(mav.MAV_CMD_NAV_TAKEOFF, 0, 0, 0, *[math.nan] * 4)
        ground.arm()
        fly_healthy(ground, service)
        ground.set_parameter("SIM_BARO_OFF_P", 300)
        assert ground.text_with("arometer")[1] <= ERROR
        assert {alarm["subsystem"] for alarm in service.alarms()} == {"barometer"}
