"""Fly one plan, from arming to the landing or the end of its fault."""

import math
from dataclasses import dataclass, field
from random import Random

from pymavlink import mavutil
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightwatch_training.data.sitl.conditions import METRES_A_DEGREE, Surroundings
from flightwatch_training.data.sitl.faults import Fault, Injection
from flightwatch_training.data.sitl.frames import IDS, Snapshot, TimedFrame, decode
from flightwatch_training.data.sitl.missions import HOVER_MODES
from flightwatch_training.data.sitl.pilot import Pilot, Sticks
from flightwatch_training.data.sitl.plans import Plan
from flightwatch_training.data.sitl.preflight import prepare
from flightwatch_training.data.sitl.simulator import TICK_HZ, Link, SimulatorError

FAULT_FLOWN_S = 30.0
"""For how long a flight goes on, once its fault is at full strength."""

_AIRBORNE_M = 0.3
_TAKE_OFF_LIMIT_S = 40
_LANDING_LIMIT_S = 200
_ROTOR_RUN_UP_S = 12
_RADIO_SETTLES_S = 2
_AFTER_IMPACT_S = 1.0
_IDLE: Sticks = (0, 0, -1, 0)
_CENTRED: Sticks = (0, 0, 0, 0)
_MARK = 0x5EED
_CONTACT = "SIM Hit ground at "


@dataclass
class FlownFlight:
    """Times are the autopilot's, since it booted."""

    build: list[bytes]
    frames: list[TimedFrame]
    start_s: float
    snapshots: list[Snapshot] = field(default_factory=list)
    take_off_s: float = math.inf
    onset_s: float | None = None
    landing_s: float = math.inf
    """When the landing was begun."""
    contacts: list[tuple[float, float]] = field(default_factory=list)
    """The time and the sink rate of each touch of the ground."""
    has_disarmed: bool = False


def fly(link: Link, plan: Plan) -> FlownFlight:
    return _Script(link, plan).run()


class _Script:
    def __init__(self, link: Link, plan: Plan) -> None:
        self._link, self._plan = link, plan
        self._surroundings = Surroundings(Random(plan.seed), plan.vehicle, plan.sensors, plan.weather)
        self._pilot = Pilot(Random(f"{plan.seed} pilot"), plan.mission)
        self._injection = Injection()
        self._mode = ""
        self._rotor_is_driven = False
        build = prepare(link, plan)
        for _ in range(_RADIO_SETTLES_S * TICK_HZ):
            self._send_sticks(_IDLE)
            link.tick()
        self._flown = FlownFlight(build, link.frames, link.now.time_s)
        self._read = len(link.frames)
        self._ground = self._truth = link.now["SIM_STATE"]

    def run(self) -> FlownFlight:
        self._arm()
        armed_s = self._link.now.time_s
        while self._link.now.time_s < armed_s + self._plan.mission.duration_s and not self._flown.contacts:
            self._fly_spell(self._link.now.time_s - armed_s)
            if self._is_fault_due():
                self._fly_fault()
                return self._flown
            if self._flown.take_off_s == math.inf and self._link.now.time_s > armed_s + _TAKE_OFF_LIMIT_S:
                raise SimulatorError("the vehicle did not take off")
        self._land()
        return self._flown

    def _arm(self) -> None:
        plan, link = self._plan, self._link
        self._set_mode({"plane": "FBWA", "quadplane": "QLOITER"}.get(plan.vehicle.kind, "LOITER"))
        self._wait(plan.wait_s, _IDLE)
        while not self._is_armed():
            if link.now.time_s > self._flown.start_s + _TAKE_OFF_LIMIT_S:
                raise SimulatorError(f"the autopilot would not arm: {link.now['STATUSTEXT'].text}")
            link.command(mavlink.MAV_CMD_COMPONENT_ARM_DISARM, 1)
            self._wait(1.5, _IDLE)
        if plan.vehicle.kind == "helicopter":
            self._rotor_is_driven = True
            self._wait(_ROTOR_RUN_UP_S, _IDLE)

    def _fly_spell(self, elapsed_s: float) -> None:
        for spell in self._plan.mission.spells:
            elapsed_s -= spell.duration_s
            if elapsed_s < 0:
                self._set_mode(spell.mode)
                break
        self._fly_on()

    def _fly_on(self) -> None:
        if self._mode == "AUTO":
            self._step(_CENTRED)
        else:
            truth = self._truth
            self._step(
                self._pilot.sticks(self._mode, self._link.now.time_s, self._place_m(), -truth.vd, truth.yaw)
            )

    def _is_fault_due(self) -> bool:
        fault, now = self._plan.fault, self._link.now
        if not fault or not fault.inject or now.time_s < self._flown.take_off_s + self._plan.fault_after_s:
            return False
        if self._plan.vehicle.kind != "quadplane" or fault.regime == "any":
            return True
        if fault.regime == "hover":
            return self._mode in HOVER_MODES
        return bool(now["EXTENDED_SYS_STATE"].vtol_state == mavlink.MAV_VTOL_STATE_FW)

    def _fly_fault(self) -> None:
        """The flight stays in its mode, as the fault must go on mattering."""
        fault, link, flown = self._plan.fault, self._link, self._flown
        assert fault is not None
        onset = link.now
        self._inject(fault, onset)
        # The answer's place in the stream tells when the autopilot read what came before it.
        link.send.timesync_send(0, _MARK)
        end_s = onset.time_s + fault.ramp_s + FAULT_FLOWN_S
        while link.now.time_s < end_s:
            self._fly_on()
            self._inject(fault, onset)
            if flown.contacts:
                end_s = min(end_s, flown.contacts[0][0] + _AFTER_IMPACT_S)

    def _inject(self, fault: Fault, onset: Snapshot) -> None:
        assert fault.inject is not None
        self._injection = fault.inject(fault.strength(self._link.now.time_s - onset.time_s), onset)
        self._update_simulator()

    def _land(self) -> None:
        link, flown, plan = self._link, self._flown, self._plan
        flown.landing_s = link.now.time_s
        if sink := plan.hard_landing_m_s:
            link.set_parameters(_hard_landing(plan.vehicle.kind, sink))
        if self._mode in HOVER_MODES:
            self._set_mode("QLAND")
        else:
            self._set_mode("AUTO")
            link.send.mission_set_current_send(1, 1, plan.mission.landing_item)
        while self._is_armed() and link.now.time_s < flown.landing_s + _LANDING_LIMIT_S:
            if flown.contacts and link.now.time_s > flown.contacts[0][0] + 2:
                self._rotor_is_driven = False
            self._step(_IDLE if flown.contacts else _CENTRED)
        flown.has_disarmed = not self._is_armed()
        self._wait(2, _IDLE)

    def _wait(self, seconds: float, sticks: Sticks) -> None:
        end_s = self._link.now.time_s + seconds
        while self._link.now.time_s < end_s:
            self._step(sticks)

    def _step(self, sticks: Sticks) -> None:
        link, flown = self._link, self._flown
        self._send_sticks(sticks)
        if len(flown.snapshots) % 2:
            self._update_simulator()
        flown.snapshots.append(link.tick())
        self._truth = link.now["SIM_STATE"]
        if self._place_m()[2] > _AIRBORNE_M:
            flown.take_off_s = min(flown.take_off_s, link.now.time_s)
        for time_s, number, frame in link.frames[self._read :]:
            if number == IDS["TIMESYNC"] and decode(frame).ts1 == _MARK:
                flown.onset_s = time_s
            elif number == IDS["STATUSTEXT"] and time_s > flown.take_off_s + 1:
                text = decode(frame).text
                if text.startswith(_CONTACT):
                    flown.contacts.append((time_s, float(text.removeprefix(_CONTACT).split()[0])))
        self._read = len(link.frames)

    def _update_simulator(self) -> None:
        link, injection, release = self._link, self._injection, self._plan.release
        link.set_parameters(injection.parameters)
        link.set_parameters(self._surroundings.parameters(link.now, injection.shaking, injection.gps_error_m))
        if release and link.now.time_s > self._flown.take_off_s + release.after_s:
            link.set_parameters({"SIM_SHOVE_TIME": 0, "SIM_TWIST_TIME": 0})

    def _send_sticks(self, sticks: Sticks) -> None:
        pulses = [round(1500 + 500 * max(-1, min(1, stick))) for stick in sticks]
        interlock = 2000 if self._rotor_is_driven else 1000
        self._link.send.rc_channels_override_send(1, 1, *pulses, 1500, 1000, 1000, interlock)

    def _set_mode(self, mode: str) -> None:
        if mode != self._mode:
            self._mode = mode
            modes = mavutil.mode_mapping_apm if self._plan.vehicle.surfaces else mavutil.mode_mapping_acm
            number = next(number for number, name in modes.items() if name == mode)
            self._link.command(mavlink.MAV_CMD_DO_SET_MODE, mavlink.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED, number)

    def _is_armed(self) -> bool:
        return bool(self._link.now["HEARTBEAT"].base_mode & mavlink.MAV_MODE_FLAG_SAFETY_ARMED)

    def _place_m(self) -> tuple[float, float, float]:
        truth, ground = self._truth, self._ground
        metres = 1e-7 * METRES_A_DEGREE
        east_m = (truth.lon_int - ground.lon_int) * metres * math.cos(math.radians(self._plan.home[0]))
        return (truth.lat_int - ground.lat_int) * metres, east_m, truth.alt - ground.alt


def _hard_landing(kind: str, sink_m_s: float) -> dict[str, float]:
    if kind == "plane":
        return {"TECS_LAND_SINK": sink_m_s, "LAND_PITCH_DEG": -15}
    if kind == "quadplane":
        return {"Q_LAND_FINAL_SPD": sink_m_s, "Q_WP_SPEED_DN": 100 * sink_m_s}
    return {"LAND_SPEED": 100 * sink_m_s, "LAND_SPEED_HIGH": 100 * sink_m_s}
