"""Decides what we say on a MAVLink link, and whether we may say anything."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from flightwatch.engine import LINK_TIMEOUT_S
from flightwatch.runtime.mavlink import rates, wire
from flightwatch.runtime.mavlink.negotiator import MAX_OVERRIDES, RateNegotiator
from flightwatch.runtime.mavlink.peers import Autopilot, PeerTable
from flightwatch.runtime.mavlink.sender import MavlinkSender
from flightwatch.runtime.mavlink.signing import signed_at
from flightwatch.runtime.mavlink.transports import Transport
from flightwatch.runtime.statustext import PilotText

LISTEN_FIRST_S = 1.5
"""Long enough to hear everyone's heartbeat."""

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
        self.send_blocker = "no autopilot has been heard"
        self._transport, self._peers, self._options = transport, peers, options
        self._custom_messages = set(custom_messages)
        self._signing_trouble: str | None = None
        self._sender = MavlinkSender(transport, options.signing_key)
        self._plan: tuple[Autopilot, float, bool] | None = None
        self._version, self._signed = 2, False
        self._heard_at, self._heartbeat_at = -math.inf, 0.0
        self._started_at: float | None = None

    @property
    def mark(self) -> int:
        return self._sender.mark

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

    def note_messages(self, names: Iterable[str], lost: int, now_s: float) -> None:
        if self.negotiator is not None:
            if now_s - self._heard_at > LINK_TIMEOUT_S:
                self.negotiator.forget_grants(now_s)
            else:
                self.negotiator.count(names, lost)
        self._heard_at = now_s

    def note_ack(self, result: int, system: int, component: int, now_s: float) -> None:
        ours = system in (0, self._peers.system) and component in (0, self._peers.free_component)
        if ours and self.negotiator is not None:
            self.negotiator.acknowledge(result, now_s)
            self._ask(now_s)

    def note_reboot(self) -> None:
        self._plan = self.negotiator = None

    def tell(self, text: PilotText) -> None:
        if not self.send_blocker:
            self._sender.statustext(text)

    def update(self, now_s: float, caught_up: bool) -> None:
        """Rates are judged only when `caught_up`, since unread messages would look like missing ones."""
        peers = self._peers
        component, prohibition = peers.free_component, self._prohibition()
        if component is not None:
            self._sender.set_identity(peers.system, component, self._version)
        self._started_at = self._started_at or now_s
        if peers.autopilot is None or now_s - self._heard_at > LINK_TIMEOUT_S:
            self.send_blocker = prohibition or "no autopilot is heard"
            speak = now_s - max(self._heard_at, self._started_at) >= self._transport.greet_after_s
        else:
            speak = now_s - peers.found_at >= LISTEN_FIRST_S
            self.send_blocker = prohibition or ("" if speak else "it is still listening to the link")
            self._plan_rates(peers.autopilot, now_s)
            if caught_up:
                self._ask(now_s)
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

    def _plan_rates(self, autopilot: Autopilot, now_s: float) -> None:
        budget = self._options.budget
        if budget is None:
            budget = rates.default_budget(self._transport.line_rate, self.radio_heard)
        plan = (autopilot, budget, self._signed)
        if plan != self._plan:
            needs = rates.wanted_messages(autopilot.firmware, autopilot.vehicle_type, self._custom_messages)
            self._plan, self.negotiator = plan, RateNegotiator(needs, budget, self._signed, now_s)

    def _ask(self, now_s: float) -> None:
        if self.negotiator is not None and self._peers.autopilot is not None:
            may_ask = not (self.send_blocker or self._prohibition())
            if request := self.negotiator.next_request(now_s, may_ask):
                self._sender.request(self._peers.autopilot.sender, request)
