"""All that we can send to a vehicle, none of which changes how it flies. Nothing else writes to the link."""

import importlib
import secrets
import time
from typing import Any

from pymavlink.dialects.v20 import ardupilotmega as dialect

from flightwatch.runtime.mavlink.requests import MessageRequest, Request
from flightwatch.runtime.mavlink.transports import Transport
from flightwatch.runtime.pilot_text import PilotText
from flightwatch.sources.mavlink.frames import MESSAGES

_SIGNING_EPOCH_S = 1420070400
_STAMPS_PER_S = 100_000


class MavlinkSender:
    def __init__(self, transport: Transport, key: bytes | None) -> None:
        self.mark = secrets.randbits(32)
        """In our heartbeat's custom mode, to tell its echo from another component with our id."""
        self._transport, self._key = transport, key
        self._stamp_offset = (time.time() - _SIGNING_EPOCH_S - time.monotonic()) * _STAMPS_PER_S
        self._mav: Any = dialect.MAVLink(transport)
        self._mav.signing.secret_key, self._mav.signing.sign_outgoing = key, key is not None
        self._mav2 = self._mav

    def set_identity(self, system: int, component: int, version: int) -> None:
        if version == 2 or self._key is not None:
            self._mav = self._mav2
        elif self._mav is self._mav2:
            self._mav = importlib.import_module("pymavlink.dialects.v10.common").MAVLink(self._transport)
        self._mav.srcSystem, self._mav.srcComponent = system, component

    def follow_signing_clock(self, stamp: int) -> None:
        """An autopilot refuses stamps a minute older than its own, and our wall clock may be years out."""
        self._stamp_offset = stamp - time.monotonic() * _STAMPS_PER_S

    def heartbeat(self) -> None:
        # Not type 18: PX4 would take us for its mission computer.
        self._encoder().heartbeat_send(
            dialect.MAV_TYPE_GENERIC, dialect.MAV_AUTOPILOT_INVALID, 0, self.mark, dialect.MAV_STATE_ACTIVE
        )

    def statustext(self, text: PilotText) -> None:
        self._encoder().statustext_send(text.severity, text.text.encode("ascii", "replace"))

    def request(self, autopilot: int, request: Request) -> None:
        if isinstance(request, MessageRequest):
            self._command(autopilot, dialect.MAV_CMD_REQUEST_MESSAGE, request.message, 0)
        elif request.legacy_group is None:
            interval_us = round(1e6 / request.rate_hz)
            self._command(autopilot, dialect.MAV_CMD_SET_MESSAGE_INTERVAL, request.message, interval_us)
        else:
            group, rate_hz = request.legacy_group, int(request.rate_hz)
            self._encoder().request_data_stream_send(*divmod(autopilot, 256), group, rate_hz, 1)

    def read_parameter(self, autopilot: int, name: str) -> None:
        self._encoder().param_request_read_send(*divmod(autopilot, 256), name.encode(), -1)

    def _command(self, autopilot: int, command: int, message: str, second: int) -> None:
        # The third stays 0: MAVLink lets it pick an instance, but older PX4 makes it the link's byte rate.
        values = (MESSAGES[message].id, second, 0, 0, 0, 0, 0)
        self._encoder().command_long_send(*divmod(autopilot, 256), command, 0, *values)

    def _encoder(self) -> Any:
        signing = self._mav.signing
        signing.timestamp = max(signing.timestamp, int(self._stamp_offset + time.monotonic() * _STAMPS_PER_S))
        return self._mav
