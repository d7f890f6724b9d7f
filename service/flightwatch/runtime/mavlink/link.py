"""A MAVLink link as a source: bytes in, one autopilot's samples and tlog records out."""

import math
from collections.abc import Mapping

from pymavlink.dialects.v20 import ardupilotmega as dialect

from flightwatch.config import Config
from flightwatch.errors import SourceError
from flightwatch.http.state import LinkStats, ServiceState
from flightwatch.runtime.mavlink import wire
from flightwatch.runtime.mavlink.advice import advise
from flightwatch.runtime.mavlink.inbox import Inbox
from flightwatch.runtime.mavlink.logbook import Logbook
from flightwatch.runtime.mavlink.roster import Roster
from flightwatch.runtime.mavlink.steward import LinkOptions, Steward
from flightwatch.runtime.mavlink.transports import Transport, UdpOut
from flightwatch.runtime.source import LiveSource, Reading, RecordingFormat
from flightwatch.runtime.statustext import PilotText
from flightwatch.sources.files import vehicle_name
from flightwatch.sources.mavlink.frames import MESSAGES, Frame, FrameDecoder
from flightwatch.sources.mavlink.translate import MavlinkTranslator, wanted_fields
from flightwatch.telemetry.samples import Batch

_HEARTBEAT_WAIT_S, _MOST_EARLY_BYTES = 3.0, 1 << 18
_ACK = {"COMMAND_ACK": ("command", "result", "target_system", "target_component")}
_LINK_MESSAGES = frozenset({"HEARTBEAT", "COMMAND_ACK", "RADIO_STATUS", "RADIO"})


class MavlinkLink(LiveSource):
    def __init__(self, transport: Transport, config: Config, options: LinkOptions) -> None:
        if options.passive and isinstance(transport, UdpOut):
            raise SourceError(
                "nothing reaches udpout until it has sent something, so --passive needs udpin or tcp"
            )
        self._transport, self._config, self._options = transport, config, options
        self._inbox = Inbox(transport)
        self._roster = Roster(options.system_id)
        custom_messages = [custom.message for custom in config.fields_from("mavlink")]
        self._steward = Steward(transport, self._roster, options, custom_messages)
        self._translator = MavlinkTranslator(config)
        self._decoder = FrameDecoder(dict.fromkeys(MESSAGES, ()) | wanted_fields(config) | _ACK)
        self._logbook = Logbook(self._steward)
        self.recording_format = RecordingFormat(".tlog", self._logbook.header)
        self._followed: int | None = None
        self._early, self._early_until = b"", math.inf
        self._booting = False
        self._corrupt = self._junk_bytes = 0

    def wait(self, pause_s: float) -> None:
        self._inbox.wait(pause_s)

    def read(self, now_s: float) -> Reading | None:
        received_at, data = self._inbox.take(now_s) or (now_s, b"")
        if not data and not self._early:
            return None
        frames = self._decoder.decode(data)
        self._overhear(frames, now_s)
        sender = self._whom_to_follow(data, now_s)
        if sender is None:
            return None
        if sender != self._followed:
            self._followed = sender
            self._translator = MavlinkTranslator(self._config)
            self._logbook.change_autopilot()
        if self._early:
            self._decoder.decode(b"", last=True)
            frames, self._early = self._decoder.decode(self._early), b""
            self._junk_bytes = self._decoder.junk_bytes
        own = [frame for frame in frames if frame[1] == sender]
        return self._translate(own, sender, received_at, now_s) if own else None

    def take_records(self) -> bytes:
        return self._logbook.take_records()

    def stats(self) -> LinkStats:
        logbook = self._logbook
        logbook.settle()
        return LinkStats(False, logbook.messages, logbook.lost, self._corrupt, self._transport.reconnects)

    def fix_for(self, streams: Mapping[str, float]) -> str:
        return advise(streams, self._steward.negotiator, self._options.passive)

    @property
    def why_mute(self) -> str:
        return self._steward.why_mute

    @property
    def settled(self) -> bool:
        return self._steward.negotiator is not None and self._steward.negotiator.settled

    def tell(self, text: PilotText) -> None:
        self._steward.tell(text)

    def report(self, board: ServiceState, now_s: float) -> None:
        self._logbook.settle()
        self._steward.tend(now_s, caught_up=self._inbox.is_empty)
        transport, roster = self._transport, self._roster
        trouble = transport.trouble
        if roster.autopilot is None and roster.other_systems:
            trouble = (
                f"--system-id is {roster.system}, and the autopilot there is {min(roster.other_systems)}"
            )
        elif not self._decoder.frames and self._decoder.junk_bytes > 1000:
            trouble = "what comes is not MAVLink: check the baud rate and the port's protocol"
        for name, text in self._steward.problems().items():
            board.set_problem(name, text)
        board.set_problem("link", f"No telemetry from {transport.name}: {trouble}" if trouble else None)

    def close(self) -> None:
        self._transport.close()

    def _whom_to_follow(self, data: bytes, now_s: float) -> int | None:
        """What comes before the autopilot's first heartbeat is kept, so that we score what a replay would."""
        autopilot = self._roster.autopilot
        if self._followed is None:
            self._early += data
            self._early_until = min(self._early_until, now_s + _HEARTBEAT_WAIT_S)
            if autopilot is None and now_s < self._early_until and len(self._early) < _MOST_EARLY_BYTES:
                return None
        return autopilot.sender if autopilot else self._roster.system << 8 | dialect.MAV_COMP_ID_AUTOPILOT1

    def _overhear(self, frames: list[Frame], now_s: float) -> None:
        for at, sender, name, fields in frames:
            if name not in _LINK_MESSAGES:
                continue
            if name == "HEARTBEAT":
                self._hear_heartbeat(at, sender, now_s)
            elif name != "COMMAND_ACK":
                self._steward.radio_heard = True
            elif sender == self._followed and fields[0] == dialect.MAV_CMD_SET_MESSAGE_INTERVAL:
                self._logbook.settle()
                self._steward.note_ack(fields[1], fields[2], fields[3], now_s)

    def _hear_heartbeat(self, at: int, sender: int, now_s: float) -> None:
        (frame,) = wire.cut_out(self._decoder.buffer, [at])
        heartbeat = wire.read_heartbeat(frame)
        if heartbeat.custom_mode == self._steward.mark:
            return
        self._roster.senders.add(sender)
        self._roster.note_heartbeat(sender, heartbeat.vehicle_type, heartbeat.firmware, now_s)
        if self._roster.autopilot is not None and sender == self._roster.autopilot.sender:
            self.armed = bool(heartbeat.base_mode & dialect.MAV_MODE_FLAG_SAFETY_ARMED)
            self._steward.note_heartbeat(frame)
            booting = heartbeat.state == dialect.MAV_STATE_BOOT
            if booting != self._booting:  # at its end too, since a booting autopilot may drop requests
                self._booting = booting
                self._logbook.restart_sequence()
                self._steward.note_reboot()

    def _translate(self, own: list[Frame], sender: int, received_at: float, now_s: float) -> Reading:
        self._corrupt += self._decoder.junk_bytes > self._junk_bytes
        self._junk_bytes = self._decoder.junk_bytes
        samples = self._translator.translate(own)
        self._logbook.note(self._decoder.buffer, own, samples, self._translator.now, now_s)
        return Reading(Batch(vehicle_name(sender >> 8), samples), received_at)
