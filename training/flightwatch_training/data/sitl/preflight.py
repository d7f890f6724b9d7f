"""From a plan to a simulator that is booted, loaded and ready to arm."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightwatch_training.data.sitl.conditions import METRES_A_DEGREE, tone_parameters
from flightwatch_training.data.sitl.frames import IDS
from flightwatch_training.data.sitl.missions import Item
from flightwatch_training.data.sitl.plans import Plan
from flightwatch_training.data.sitl.recording import RATES_HZ
from flightwatch_training.data.sitl.simulator import TICK_HZ, Link, SimulatorError, run_simulator
from flightwatch_training.data.sitl.truth import SPARE_OUTPUT
from flightwatch_training.data.sitl.vehicles import Firmware

_BOOT_LIMIT_S = 120
_FOREVER_MS = 2**30


@contextmanager
def boot(plan: Plan, binaries: Mapping[Firmware, Path], autotest: Path) -> Iterator[Link]:
    vehicle = plan.vehicle
    options = ["--model", vehicle.model, "--start-time", str(plan.start_utc)]
    options += ["--home", ",".join(map(str, (*plan.home, plan.heading_deg)))]
    defaults = [autotest / name for name in vehicle.default_files]
    frame = vehicle.frame_model(plan.loading, plan.fault.thrust_lost if plan.fault else {})
    with run_simulator(binaries[vehicle.firmware], options, defaults, _parameters(plan), frame) as link:
        link.tick(IDS["ATTITUDE"])
        yield link


def prepare(link: Link, plan: Plan) -> list[bytes]:
    """Returns the frames of the parameters that describe the vehicle's build."""
    for name, hz in {
        "SIM_STATE": TICK_HZ,
        "RPM": TICK_HZ,
        "ESC_TELEMETRY_1_TO_4": 0,
        "SIMSTATE": 0,
        "AHRS2": 0,
        **RATES_HZ,
    }.items():
        link.command(mavlink.MAV_CMD_SET_MESSAGE_INTERVAL, IDS[name], 1e6 / hz if hz else -1)
    names = {"plane": ["Q_ENABLE"], "quadplane": ["Q_ENABLE", "Q_FRAME_CLASS", "Q_FRAME_TYPE"]}.get(
        plan.vehicle.kind, ["FRAME_CLASS", "FRAME_TYPE"]
    )
    _wait_until_booted(link)
    build = []
    for name in [*names, *(f"SERVO{output}_FUNCTION" for output in range(1, 17))]:
        link.read_parameter(name)
        build.append(link.now.frames[IDS["PARAM_VALUE"]])
    if plan.fault and (output := plan.fault.jammed_output):
        for name in ("MIN", "MAX", "TRIM", "REVERSED", "FUNCTION"):
            link.set_parameters({f"SERVO{SPARE_OUTPUT}_{name}": link.read_parameter(f"SERVO{output}_{name}")})
    _upload_mission(link, plan)
    while not link.tick()["EKF_STATUS_REPORT"].flags & mavlink.EKF_POS_HORIZ_ABS:
        if link.now.time_s > _BOOT_LIMIT_S:
            raise SimulatorError("the autopilot found no position")
    return build


def _wait_until_booted(link: Link) -> None:
    """The motors take their outputs late in the boot."""
    while link.ask("HEARTBEAT").system_status == mavlink.MAV_STATE_BOOT:
        if link.now.time_s > _BOOT_LIMIT_S:
            raise SimulatorError("the autopilot did not finish booting")


def _parameters(plan: Plan) -> dict[str, float]:
    vehicle = plan.vehicle
    parameters = {
        "SIM_RATE_HZ": 1200,
        "SIM_DRIFT_SPEED": 0,
        "SIM_WIND_DIR": plan.weather.wind_from_deg,
        "SIM_WIND_TURB": plan.weather.turbulence,
        "SIM_WIND_T_ALT": 20,
        "SIM_BATT_VOLTAGE": vehicle.cells * plan.loading.volts_a_cell,
        "BATT_LOW_VOLT": 0,
        "ARMING_CHECK": 128,  # one check, since with none the autopilot warns
        "RPM1_TYPE": 10,  # the true speed of an engine or a main rotor
        "FLTMODE_CH": 0,
        "RC7_OPTION": 0,
        "RC_OVERRIDE_TIME": -1,
        **{f"RC{stick}_{end}": us for stick in range(1, 5) for end, us in (("MIN", 1000), ("MAX", 2000))},
        **vehicle.parameters,
        **plan.sensors.parameters,
        **plan.mission.parameters,
    }
    if vehicle.kind == "quadplane":
        parameters |= tone_parameters(plan.sensors)
    if release := plan.release:
        roll, pitch = release.moment_rad_s2
        parameters |= {"SIM_SHOVE_Z": release.weight_m_s2, "SIM_TWIST_X": roll, "SIM_TWIST_Y": pitch}
        parameters |= {"SIM_SHOVE_TIME": _FOREVER_MS, "SIM_TWIST_TIME": _FOREVER_MS}
    return parameters


def _upload_mission(link: Link, plan: Plan) -> None:
    items = [Item(mavlink.MAV_CMD_NAV_WAYPOINT, place=(0, 0)), *plan.mission.items]
    link.send.mission_count_send(1, 1, len(items))
    for number, item in enumerate(items):
        latitude = longitude = 0.0
        if item.place is not None:
            latitude = plan.home[0] + item.place[0] / METRES_A_DEGREE
            longitude = plan.home[1] + item.place[1] / METRES_A_DEGREE / math.cos(math.radians(latitude))
        values = (*item.values, 0, 0, 0, 0)[:4]
        place = (round(latitude * 1e7), round(longitude * 1e7), item.height_m)
        frame = mavlink.MAV_FRAME_GLOBAL_RELATIVE_ALT
        link.send.mission_item_int_send(1, 1, number, frame, item.command, 0, 1, *values, *place)
    if result := link.ask("MISSION_ACK").type:
        raise SimulatorError(f"the autopilot refused the mission with result {result}")
