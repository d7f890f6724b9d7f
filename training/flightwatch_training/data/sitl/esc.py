"""ESC telemetry, worked out from the pulses that reached the simulator's motors.

Stock SITL's own has a constant current and voltage, and builds without CAN have none at all.
"""

from random import Random

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightwatch_training.data.sitl.frames import Snapshot
from flightwatch_training.data.sitl.plans import Plan
from flightwatch_training.data.sitl.vehicles import ENGINE_OUTPUT, ENGINE_RPM, drive_at, thrust_at

_SPEED_NOISE = 0.01
_CURRENT_NOISE = 0.03
_QUADPLANE_ENGINE_AMPS = 20


class EscTelemetry:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._random = plan, Random(f"{plan.seed} ESCs")
        self._packer = mavlink.MAVLink(None, srcSystem=1, srcComponent=1)
        self._count = 0

    def frames(self, now: Snapshot, scaled: dict[int, float]) -> list[bytes]:
        """`scaled` holds the outputs whose pulse the simulator scales, and by how much."""
        self._count = (self._count + 1) % 2**16
        gauss, status = self._random.gauss, now["SYS_STATUS"]
        motors = self._motors(now, scaled, status.current_battery / 100)
        has_current = self._plan.sensors.esc_telemetry == "full"
        frames = []
        for first, encode in (
            (1, self._packer.esc_telemetry_1_to_4_encode),
            (5, self._packer.esc_telemetry_5_to_8_encode),
        ):
            rows = []
            for output in range(first, first + 4):
                rpm, amps = motors.get(output, (0, 0))
                is_there = output in motors
                power = (35, status.voltage_battery / 10, 100 * amps * gauss(1, _CURRENT_NOISE), 0)
                row = (*(power if has_current else (0,) * 4), rpm * gauss(1, _SPEED_NOISE), self._count)
                rows.append([round(value) * is_there for value in row])
            if any(map(any, rows)):
                frames.append(bytes(encode(*zip(*rows, strict=True)).pack(self._packer)))
        return frames

    def _motors(self, now: Snapshot, scaled: dict[int, float], amps: float) -> dict[int, tuple[float, float]]:
        """The speed and current of each, by its output."""
        vehicle, lost = self._plan.vehicle, self._plan.fault.thrust_lost if self._plan.fault else {}
        pulses = {n: 1000 + (us - 1000) * scaled.get(n, 1) for n, us in enumerate(now.outputs_us(), 1)}
        motors = {}
        if vehicle.surfaces:
            throttle = max(0.0, pulses[ENGINE_OUTPUT] / 1000 - 1)
            own_amps = _QUADPLANE_ENGINE_AMPS * throttle if vehicle.rotors else amps
            motors[ENGINE_OUTPUT] = ENGINE_RPM * throttle, own_amps
        for number, rotor in enumerate(vehicle.rotors, 1):
            output = vehicle.first_rotor_output + number - 1
            load = thrust_at(pulses[output]) * -rotor.thrust[2] * (1 - lost.get(number, 0))
            full_amps = vehicle.hover_amps / vehicle.hover_thrust / len(vehicle.rotors)
            motors[output] = 60 * vehicle.vibration_hz * drive_at(pulses[output]), full_amps * load
        return motors
