"""Decides what we say on a MAVLink link, and whether we may say anything."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from flightwatch.engine import LINK_TIMEOUT_S
from flightwatch.runtime.mavlink import rates, wire
from flightwatch.runtime.mavlink.negotiator import MAX_OVERRIDES, RateNegotiator
from flightwatch.runtime.mavlink.parameters import READ_BYTES, ParameterReader
from flightwatch.runtime.mavlink.peers import Autopilot, PeerTable
from flightwatch.runtime.mavlink.sender import MavlinkSender
from flightwatch.runtime.mavlink.signing import signed_at
from flightwatch.runtime.mavlink.transports import Transport
from flightwatch.runtime.pilot_text import PilotText

LISTEN_FIRST_S = 1.5
"""Long enough to hear everyone's heartbeat."""

_LOOP_RATE, _SHARE_OF_THE_LOOP = "SCHED_LOOP_RATE", 0.8
"""ArduPilot refuses a faster message, and tells the pilot so."""
_PARAMETERS_FIRST_S = 7.0
_AMPLE_READS_HZ = 10
_OVERRIDDEN = f"A ground station reset the message rates {MAX_OVERRIDES} times, so asking has stopped"
_UNANSWERED = "The autopilot does not answer rate requests: check the transmit wire and the router"


@dataclass(frozen=True)
class LinkOptions:
    passive: bool = False
    system_id: int | None = None
    budget: float | None = None
    """Bytes a second that we may add to the link."""
    signing_key: bytes | None = None


class TransmitPolicy:
    def __init__(
        self,
        transport: Transport,
        peers: PeerTable,
        options: LinkOptions,
        custom_messages: Iterable[str],
    ) -> None:
        self.negotiator: RateNegotiator | None = None
        self.radio_heard = False
        self.armed: bool | None = None
        self.send_blocker = "no autopilot has been heard"
        self._transport, self._peers, self._options = transport, peers, options
        self._custom_messages = set(custom_messages)
        self._signing_trouble: str | None = None
        self._sender = MavlinkSender(transport, options.signing_key)
        self._reader = ParameterReader(0.0)
        self._plan: tuple[Autopilot, float, bool] | None = None
        self._airframe = ""
        self._version, self._signed = 2, False
        self._heard_at, self._heartbeat_at, self._planned_at = -math.inf, 0.0, 0.0
        self._started_at: float | None = None

    @property
    def mark(self) -> int:
        return self._sender.mark

    @property
    def settled(self) -> bool:
        negotiator = self.negotiator
        if negotiator is None or not negotiator.settled:
            return False
        return self._reader.settled or negotiator.unanswered or bool(self._prohibition())

    def is_hearing(self, now_s: float) -> bool:
        return now_s - self._heard_at <= LINK_TIMEOUT_S

    def note_heartbeat(self, frame: bytes) -> None:
        """The autopilot's, which shows how it wants to be spoken to."""
        self._version, self._signed = wire.version(frame), wire.is_signed(frame)
        key, trouble = self._options.signing_key, None
        if self._signed and not self._options.passive:
            if key is None:
                trouble = "The autopilot signs its messages and may ignore ours: give --signing-key"
            elif (stamp := signed_at(frame, key)) is None:
                trouble = "The autopilot signs with another key than the one in --signing-key"
            else:
                self._sender.follow_signing_clock(stamp)
        self._signing_trouble = trouble

    def note_messages(self, names: Iterable[str], lost: int, vehicle_time: float, now_s: float) -> None:
        if self.negotiator is not None:
            if self.is_hearing(now_s):
                self.negotiator.count(names, lost, vehicle_time)
            else:
                self.negotiator.forget_grants(now_s)
        self._heard_at = now_s

    def note_ack(self, command: int, result: int, system: int, component: int, now_s: float) -> None:
        ours = system in (0, self._peers.system) and component in (0, self._peers.free_component)
        if ours and self.negotiator is not None:
            self.negotiator.acknowledge(command, result, now_s)
            self._ask_for_rates(now_s)

    def note_parameter(self, name: str, value: float) -> None:
        self._reader.note(name)
        if name == _LOOP_RATE and self.negotiator is not None and 10 <= value <= 10_000:
            self.negotiator.limit_hz = _SHARE_OF_THE_LOOP * value

    def note_version(self) -> None:
        if self.negotiator is not None:
            self.negotiator.note_version()

    def note_reboot(self) -> None:
        self._plan = self.negotiator = None

    def tell(self, text: PilotText) -> None:
        if not self.send_blocker:
            self._sender.statustext(text)

    def sign_off(self, text: PilotText) -> None:
        if not self._options.passive and self._peers.free_component is not None:
            self._sender.statustext(text)

    def update(self, now_s: float, caught_up: bool, airframe: str, parameters: list[str]) -> None:
        """Rates are judged only when `caught_up`, since unread messages would look like missing ones."""
        peers = self._peers
        component, prohibition = peers.free_component, self._prohibition()
        if component is not None:
            self._sender.set_identity(peers.system, component, self._version)
        self._started_at = self._started_at or now_s
        has_listened = now_s - peers.found_at >= LISTEN_FIRST_S
        if peers.autopilot is None:
            self.send_blocker = prohibition or "no autopilot is heard"
        else:  # even one that has gone silent, since only the wire from it may have failed
            self.send_blocker = prohibition or ("" if has_listened else "it is still listening to the link")
        if peers.autopilot is None or not self.is_hearing(now_s):
            speak = now_s - max(self._heard_at, self._started_at) >= self._transport.greet_after_s
        else:
            speak = has_listened
            negotiator = self._plan_rates(peers.autopilot, airframe, now_s)
            if caught_up:
                self._read_parameters(peers.autopilot, negotiator, parameters, now_s)
                self._ask_for_rates(now_s)
        if speak and not prohibition and now_s >= self._heartbeat_at:
            self._heartbeat_at = max(self._heartbeat_at + 1, now_s + 0.5)
            self._sender.heartbeat()

    def problems(self) -> dict[str, str | None]:
        negotiator, peers = self.negotiator, self._peers
        two = None
        if peers.is_ambiguous:
            systems = ", ".join(map(str, sorted({peers.system, *peers.other_systems})))
            two = f"Autopilots {systems} share the link, so nothing is sent: choose one with --system-id"
        return {
            "two_autopilots": two,
            "signing": self._signing_trouble,
            "rates_overridden": _OVERRIDDEN if negotiator and negotiator.gave_up else None,
            "rates_unanswered": _UNANSWERED if negotiator and negotiator.unanswered else None,
        }

    def _prohibition(self) -> str:
        if self._options.passive:
            return "--passive sends nothing"
        if self._peers.is_ambiguous:
            return "there are two autopilots on the link"
        return "no component id is free" if self._peers.free_component is None else ""

    def _plan_rates(self, autopilot: Autopilot, airframe: str, now_s: float) -> RateNegotiator:
        budget = self._options.budget
        if budget is None:
            budget = rates.default_budget(self._transport.line_rate, self.radio_heard, autopilot.is_px4)
        plan = (autopilot, budget, self._signed)
        if self.negotiator is None or plan != self._plan:
            self._plan, self._planned_at, self._airframe = plan, now_s, ""
            self.negotiator = RateNegotiator(autopilot.is_px4, budget, self._signed, now_s)
            self._reader = ParameterReader(now_s)
        if airframe != self._airframe:
            self._airframe = airframe
            self.negotiator.want(rates.wanted_messages(autopilot.is_px4, airframe, self._custom_messages))
        return self.negotiator

    def _read_parameters(
        self, autopilot: Autopilot, negotiator: RateNegotiator, wanted: list[str], now_s: float
    ) -> None:
        if negotiator.unanswered:
            self._reader.forget_tries()
        elif not self.send_blocker:
            wanted = wanted if autopilot.is_px4 else [_LOOP_RATE, *wanted]
            for name in self._reader.due(wanted, negotiator.spare_bytes(negotiator.granted_hz), now_s):
                self._sender.read_parameter(autopilot.sender, name)

    def _ask_for_rates(self, now_s: float) -> None:
        negotiator, autopilot = self.negotiator, self._peers.autopilot
        if negotiator is None or autopilot is None:
            return
        may_ask = not (self.send_blocker or self._prohibition())
        is_tight = negotiator.spare_bytes(negotiator.allotted_hz) < _AMPLE_READS_HZ * READ_BYTES
        may_wait = not self.armed and now_s - self._planned_at < _PARAMETERS_FIRST_S
        if may_ask and is_tight and may_wait and self._reader.has_unasked:
            return  # the rates would leave no room for the parameters
        if (
            may_ask
            and not (autopilot.is_px4 or negotiator.unanswered)
            and self._reader.is_awaiting(_LOOP_RATE)
        ):
            return
        if request := negotiator.next_request(now_s, may_ask):
            self._sender.request(autopilot.sender, request)
