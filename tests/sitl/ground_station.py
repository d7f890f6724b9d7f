"""A ground station on a port of its own, which flies the vehicle and shows what the pilot would read."""

import threading
import time

from pymavlink import mavutil
from pymavlink.dialects.v20 import ardupilotmega as mav

from tests.runtime.process import until

_PATIENCE_S = 240


class GroundStation:
    def __init__(self, address):
        self.newest = {}
        self.texts = []
        """(the vehicle's time, severity, text) of what flightwatch sent."""
        self.autopilot_texts = []
        self.time_s = 0.0
        self._link = mavutil.mavlink_connection(address, retries=30, dialect="ardupilotmega")
        self._mav, self._lock = mav.MAVLink(self._link, 255, 190), threading.Lock()
        self._mav.robust_parsing = True
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._listen)
        self._thread.start()
        try:
            self._target = (until(lambda: self.newest.get("HEARTBEAT"), "a heartbeat").get_srcSystem(), 1)
            for message in (mav.MAVLINK_MSG_ID_GLOBAL_POSITION_INT, mav.MAVLINK_MSG_ID_EXTENDED_SYS_STATE):
                self.command(mav.MAV_CMD_SET_MESSAGE_INTERVAL, message, 200_000)
        except BaseException:
            self.close()
            raise

    def close(self):
        self._done.set()
        self._thread.join()
        self._link.close()
        print(*self.autopilot_texts[-15:], *self.texts, sep="\n")

    def wait(self, condition, what):
        return until(condition, what, patience_s=_PATIENCE_S)

    def fly_for(self, seconds):
        end_s = self.time_s + seconds
        self.wait(lambda: self.time_s >= end_s, "time to pass")

    def wait_for_position(self):
        self.wait(lambda: getattr(self.newest.get("GLOBAL_POSITION_INT"), "lat", 0), "a position")

    def climb_to(self, height_m):
        self.wait(lambda: self.newest["GLOBAL_POSITION_INT"].relative_alt > 1000 * height_m, "the climb")

    def text_with(self, words):
        """The first, once it has come."""
        return until(lambda: next((each for each in self.texts if words in each[2]), None), repr(words))

    def command(self, command, *values):
        """Again until it is accepted, as when arming has to wait for the estimator."""

        def is_accepted():
            self.newest.pop("COMMAND_ACK", None)
            self.send("command_long", command, 0, *values, *[0] * (7 - len(values)))
            time.sleep(0.5)
            ack = self.newest.get("COMMAND_ACK")
            return ack and (ack.command, ack.result) == (command, mav.MAV_RESULT_ACCEPTED)

        self.wait(is_accepted, f"command {command}")

    def set_mode(self, *numbers):
        self.command(mav.MAV_CMD_DO_SET_MODE, mav.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED, *numbers)

    def arm(self):
        self.command(mav.MAV_CMD_COMPONENT_ARM_DISARM, 1)

    def set_parameter(self, name, value):
        def is_set():
            self.send("param_set", name.encode(), value, mav.MAV_PARAM_TYPE_REAL32)
            time.sleep(0.2)
            return name in self.newest

        self.newest.pop(name, None)
        self.wait(is_set, name)

    def send(self, message, *fields):
        with self._lock:
            getattr(self._mav, f"{message}_send")(*self._target, *fields)

    def _listen(self):
        beat_at = 0.0
        while not self._done.wait(0.03):
            while data := self._link.recv(65536):
                for message in self._mav.parse_buffer(data) or ():
                    self._note(message)
            if self.newest and time.monotonic() >= beat_at:
                beat_at = time.monotonic() + 0.3
                with self._lock:
                    self._mav.heartbeat_send(mav.MAV_TYPE_GCS, mav.MAV_AUTOPILOT_INVALID, 0, 0, 0)

    def _note(self, message):
        name, is_autopilot = message.get_type(), message.get_srcComponent() == 1
        if name == "STATUSTEXT":
            shown = self.autopilot_texts if is_autopilot else self.texts
            shown.append((self.time_s, message.severity, message.text))
        elif is_autopilot:
            self.newest[message.param_id if name == "PARAM_VALUE" else name] = message
            if name == "GLOBAL_POSITION_INT":
                self.time_s = message.time_boot_ms / 1000
