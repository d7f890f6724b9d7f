"""A ROS graph as a source, with alerts going back on /diagnostics and through mavros."""

import json
import time
from collections import deque
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from flightwatch.config import Config
from flightwatch.http.state import LinkStats, ServiceState
from flightwatch.runtime.diagnostics import NAME, diagnostics
from flightwatch.runtime.facts import LastingFacts
from flightwatch.runtime.pilot_text import PilotText
from flightwatch.runtime.ros.discovery import DIAGNOSTICS, TopicDiscovery
from flightwatch.runtime.ros.graph import Graph, Received, message_class
from flightwatch.runtime.source import LiveSource, Reading, RecordingFormat
from flightwatch.sources import recorded
from flightwatch.sources.ros.translate import RosTranslator
from flightwatch.telemetry.samples import Batch, Sample

_MOST_MESSAGES = 200
_DIAGNOSTICS_S = 0.8
_PARAMETER_TOPIC = f"/{NAME}/mavros/param/param_value"


class RosNode(LiveSource):
    def __init__(self, graph: Graph, config: Config, wanted_vehicle: str, passive: bool) -> None:
        self.recording_format = RecordingFormat(recorded.SUFFIX, self._recording_header, recorded.pack)
        self._graph, self._config = graph, config
        self._discovery = TopicDiscovery(graph, config, wanted_vehicle, passive)
        self._vehicle, self._translator = "", RosTranslator(config)
        self._unread: deque[Received] = deque()
        self._facts = LastingFacts()
        self._parameters: dict[str, float] = {}
        self._records = b""
        self._messages = 0
        self._published_at, self._published_revision = 0.0, 0

    def wait(self, pause_s: float) -> None:
        if not self._unread:
            time.sleep(pause_s)

    def read(self, now_s: float) -> Reading | None:
        if not self._unread:
            self._unread.extend(self._graph.take())
            if not self._unread:
                return None
        if self._vehicle != self._discovery.vehicle:
            self._vehicle, self._translator = self._discovery.vehicle, RosTranslator(self._config)
            self._facts, self._parameters = LastingFacts(), {}
        received_at = self._unread[0][0]
        samples: list[Sample] = []
        for _ in range(min(len(self._unread), _MOST_MESSAGES)):
            arrived_at, topic, message = self._unread.popleft()
            if topic in self._discovery.own_topics and not _is_our_own(topic, message):
                self._messages += 1
                samples += self._translator.translate(topic, message, arrived_at)
        if samples and self._parameters is not self._discovery.parameters:
            self._parameters = self._discovery.parameters
            samples += self._translate_parameters()
        self._facts.note(samples)
        batch = Batch(self._vehicle, samples)
        if samples:
            self._records += recorded.encode(batch)
        return Reading(batch, received_at)

    def take_records(self) -> bytes:
        records, self._records = self._records, b""
        return records

    def stats(self) -> LinkStats:
        return LinkStats(False, self._messages, self._graph.dropped)

    def fix_for(self, streams: Mapping[str, float]) -> str:
        return (
            f"have the bridge publish {', '.join(streams)}, or faster: raise mavros's stream rates,"
            " add the topic to PX4's dds_topics.yaml, or map your own under [ros.topics]"
        )

    @property
    def send_blocker(self) -> str:
        return (
            "there are two vehicles in the graph" if self._discovery.rivals else self._discovery.send_blocker
        )

    def tell(self, text: PilotText) -> None:
        message = message_class("mavros_msgs/StatusText")(severity=text.severity, text=text.text)
        message.header.stamp = self._graph.stamp()
        self._discovery.to_pilot.publish(message)

    def report(self, state: ServiceState, now_s: float) -> None:
        discovery = self._discovery
        self.is_silent = not state.link.up
        state.set_problem("link", f"ROS: {discovery.trouble}" if discovery.trouble else None)
        names = ", ".join([discovery.vehicle, *discovery.rivals])
        two = f"Vehicles {names} share the graph, so the pilot is told nothing: choose one, as in ros2:NAME"
        state.set_problem("two_autopilots", two if discovery.rivals else None)
        changed = state.alerts.revision != self._published_revision
        if discovery.diagnostics is not None and (changed or now_s - self._published_at >= _DIAGNOSTICS_S):
            self._published_at, self._published_revision = now_s, state.alerts.revision
            self._publish_diagnostics(state)

    def close(self) -> None:
        self._discovery.close()
        self._graph.close()

    def _translate_parameters(self) -> list[Sample]:
        """As if mavros published them now."""
        samples = []
        for name, value in self._parameters.items():
            message = SimpleNamespace(param_id=name, value=SimpleNamespace(integer=0, real=value))
            samples += self._translator.translate(_PARAMETER_TOPIC, message)
        return samples

    def _publish_diagnostics(self, state: ServiceState) -> None:
        array, status, pair = (
            message_class(f"diagnostic_msgs/{name}")
            for name in ("DiagnosticArray", "DiagnosticStatus", "KeyValue")
        )
        message = array()
        message.header.stamp = self._graph.stamp()
        for entry in diagnostics(state):
            values = [pair(key=key, value=value) for key, value in entry.values.items()]
            message.status.append(
                status(**{**vars(entry), "level": self._graph.byte(entry.level), "values": values})
            )
        self._discovery.diagnostics.publish(message)

    def _recording_header(self, records: bytes) -> bytes:
        """With what was said only once, before the recording began."""
        vehicle, samples = json.loads(records.partition(b"\n")[0])
        facts = self._facts.at(samples[0][0])
        return recorded.HEADER + recorded.pack(recorded.encode(Batch(vehicle, facts)))


def _is_our_own(topic: str, message: Any) -> bool:
    """mavros gives the airframe on the topic that we publish on."""
    return topic == DIAGNOSTICS and any(status.name == NAME for status in getattr(message, "status", ()))
