"""A MAVLink link as a source: bytes in, one autopilot's samples and tlog records out."""

import math
from collections.abc import Mapping

from pymavlink.dialects.v20 import ardupilotmega as dialect

from flightwatch.config import Config
from flightwatch.errors import SourceError
from flightwatch.http.state import LinkStats, ServiceState
from flightwatch.runtime.mavlink import wire
from flightwatch.runtime.mavlink.advice import advise, comes_in_flight
from flightwatch.runtime.mavlink.frame_log import FrameLog
from flightwatch.runtime.mavlink.peers import PeerTable
from flightwatch.runtime.mavlink.policy import LinkOptions, TransmitPolicy
from flightwatch.runtime.mavlink.receiver import Receiver
from flightwatch.runtime.mavlink.transports import Transport, UdpOut
from flightwatch.runtime.pilot_text import PilotText
from flightwatch.runtime.source import LiveSource, Reading, RecordingFormat
from flightwatch.sources.files import vehicle_name
from flightwatch.sources.mavlink.frames import MESSAGES, Frame, FrameDecoder
from flightwatch.sources.mavlink.translate import MavlinkTranslator, wanted_fields
from flightwatch.sources.setup import airframe_of
from flightwatch.telemetry.samples import Batch

_HEARTBEAT_WAIT_S, _MOST_EARLY_BYTES = 3.0, 1 << 18
_ACK = {"COMMAND_ACK": ("command", "result", "target_system", "target_component")}
_RADIOS = ("RADIO_STATUS", "RADIO")
_LINK_MESSAGES = frozenset({"HEARTBEAT", "COMMAND_ACK", "PARAM_VALUE", "AUTOPILOT_VERSION", *_RADIOS})
_REQUESTS = (dialect.MAV_CMD_SET_MESSAGE_INTERVAL, dialect.MAV_CMD_REQUEST_MESSAGE)


class MavlinkLink(LiveSource):
    def __init__(self, transport: Transport, config: Config, options: LinkOptions) -> None:
        if options.passive and isinstance(transport, UdpOut):
            raise SourceError(
                "nothing reaches udpout until it has sent something, so --passive needs udpin or tcp"
            )
        self._transport, self._config, self._options = transport, config, options
        self._receiver = Receiver(transport)
        self._peers = PeerTable(options.system_id)
        custom_messages = [custom.message for custom in config.fields_from("mavlink")]
        self._policy = TransmitPolicy(transport, self._peers, options, custom_messages)
        self._translator = MavlinkTranslator(config)
        self._decoder = FrameDecoder(dict.fromkeys(MESSAGES, ()) | wanted_fields(config) | _ACK)
        self._frame_log = FrameLog(self._policy)
        self.recording_format = RecordingFormat(".tlog", self._frame_log.header)
        self._followed: int | None = None
        self._early, self._early_until = b"", math.inf
        self._booting, self._vehicle = False, ""
        self._known: object = None
        self._parameters: list[str] = []
        self._corrupt = self._junk_bytes = 0

    def wait(self, pause_s: float) -> None:
        self._receiver.wait(pause_s)

    def read(self, now_s: float) -> Reading | None:
        received_at, data = self._receiver.take(now_s) or (now_s, b"")
        if not data and not self._early:
            return None
        frames = self._decoder.decode(data)
        if about_the_link := [frame for frame in frames if frame[2] in _LINK_MESSAGES]:
            self._read_link_messages(about_the_link, now_s)
        sender = self._whom_to_follow(data, now_s)
        if sender is None:
            return None
        if sender != self._followed:
            self._followed, self._vehicle = sender, vehicle_name(sender >> 8)
            self._translator = MavlinkTranslator(self._config)
            self._frame_log.change_autopilot()
        if self._early:
            self._decoder.decode(b"", last=True)
            frames, self._early = self._decoder.decode(self._early), b""
            self._junk_bytes = self._decoder.junk_bytes
        own = [frame for frame in frames if frame[1] == sender]
        return self._translate(own, received_at, now_s) if own else None

    def take_records(self) -> bytes:
        return self._frame_log.take_records()

    def stats(self) -> LinkStats:
        frame_log = self._frame_log
        frame_log.flush()
        return LinkStats(False, frame_log.messages, frame_log.lost, self._corrupt, self._transport.reconnects)

    def fix_for(self, streams: Mapping[str, float]) -> str:
        return advise(streams, self._policy.negotiator, self._options.passive, self._transport.line_rate)

    def comes_in_flight(self, stream: str) -> bool:
        return comes_in_flight(stream, self._policy.negotiator)

    @property
    def send_blocker(self) -> str:
        return self._policy.send_blocker

    @property
    def settled(self) -> bool:
        return self._policy.settled

    def tell(self, text: PilotText) -> None:
        self._policy.tell(text)

    def sign_off(self, text: PilotText) -> None:
        self._policy.sign_off(text)

    def report(self, state: ServiceState, now_s: float) -> None:
        self._frame_log.flush()
        transport, peers, translator = self._transport, self._peers, self._translator
        airframe = self._frame_log.airframe or airframe_of(
            peers.autopilot.vehicle_type if peers.autopilot else 0
        )
        if (known := (translator, peers.autopilot, airframe, translator.parameters.copy())) != self._known:
            # Those that are known are read again after a reboot.
            self._known, self._parameters = known, [*translator.parameters, *translator.wanted_parameters()]
        self._policy.update(now_s, self._receiver.is_empty, airframe, self._parameters)
        self.is_silent = not self._policy.is_hearing(now_s)
        trouble = transport.trouble
        if peers.autopilot is None and peers.other_systems:
            trouble = f"--system-id is {peers.system}, and the autopilot there is {min(peers.other_systems)}"
        elif not self._decoder.frames and self._decoder.junk_bytes > 1000:
            trouble = "what comes is not MAVLink: check the baud rate and the port's protocol"
        for name, text in self._policy.problems().items():
            state.set_problem(name, text)
        state.set_problem("link", f"No telemetry from {transport.name}: {trouble}" if trouble else None)

    def close(self) -> None:
        self._transport.close()

    def _whom_to_follow(self, data: bytes, now_s: float) -> int | None:
        """What comes before the autopilot's first heartbeat is kept, so that we score what a replay would."""
        autopilot = self._peers.autopilot
        if self._followed is None:
            self._early += data
            self._early_until = min(self._early_until, now_s + _HEARTBEAT_WAIT_S)
            if autopilot is None and now_s < self._early_until and len(self._early) < _MOST_EARLY_BYTES:
                return None
        return autopilot.sender if autopilot else self._peers.system << 8 | dialect.MAV_COMP_ID_AUTOPILOT1

    def _read_link_messages(self, frames: list[Frame], now_s: float) -> None:
        for at, sender, name, fields in frames:
            if name == "HEARTBEAT":
                self._hear_heartbeat(at, sender, now_s)
            elif name in _RADIOS:
                self._policy.radio_heard = True
            elif sender != self._followed:
                continue
            elif name == "PARAM_VALUE":
                self._policy.note_parameter(*wire.read_parameter(*wire.cut_out(self._decoder.buffer, [at])))
            elif name == "AUTOPILOT_VERSION":
                self._policy.note_version()
            elif fields[0] in _REQUESTS:
                self._frame_log.flush()
                self._policy.note_ack(fields[0], fields[1], fields[2], fields[3], now_s)

    def _hear_heartbeat(self, at: int, sender: int, now_s: float) -> None:
        (frame,) = wire.cut_out(self._decoder.buffer, [at])
        heartbeat = wire.read_heartbeat(frame)
        if heartbeat.custom_mode == self._policy.mark:
            return
        self._peers.senders.add(sender)
        self._peers.note_heartbeat(sender, heartbeat.vehicle_type, heartbeat.firmware, now_s)
        if self._peers.autopilot is not None and sender == self._peers.autopilot.sender:
            self.armed = self._policy.armed = bool(heartbeat.base_mode & dialect.MAV_MODE_FLAG_SAFETY_ARMED)
            self._policy.note_heartbeat(frame)
            booting = heartbeat.state == dialect.MAV_STATE_BOOT
            if booting != self._booting:  # at its end too, since a booting autopilot may drop requests
                self._booting = booting
                self._frame_log.restart_sequence()
                self._policy.note_reboot()

    def _translate(self, own: list[Frame], received_at: float, now_s: float) -> Reading:
        self._corrupt += self._decoder.junk_bytes > self._junk_bytes
        self._junk_bytes = self._decoder.junk_bytes
        samples = self._translator.translate(own)
        self._frame_log.note(self._decoder.buffer, own, samples, self._translator.now, now_s)
        return Reading(Batch(self._vehicle, samples), received_at)
