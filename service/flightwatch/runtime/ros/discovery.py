"""Keep looking through a ROS graph for one vehicle's topics, on a thread of its own."""

import threading
from typing import Any

from flightwatch.config import Config
from flightwatch.runtime.ros.graph import Graph, message_class
from flightwatch.sources.ros.translate import assign_topics

DIAGNOSTICS = "/diagnostics"
_TO_PILOT = "/statustext/send"
_PARAMETER_TOPICS = ("/param/param_value", "/param/event")
_PARAMETER_ROUNDS = (2, 20, 50)
"""Again later, since mavros may be fetching them while we subscribe."""
_EAGER_S, _AT_EASE_S, _EAGER_ROUNDS = 0.25, 2.0, 40


class TopicDiscovery:
    def __init__(self, graph: Graph, config: Config, wanted_vehicle: str, passive: bool) -> None:
        self.vehicle = ""
        self.rivals: list[str] = []
        """Other vehicles in the graph, if the user named none."""
        self.own_topics: frozenset[str] = frozenset()
        self.parameters: dict[str, float] = {}
        """The autopilot's, from mavros, which may have published them long before we came."""
        self.trouble = ""
        self.send_blocker = "--passive sends nothing" if passive else "mavros has not been found"
        self.diagnostics: Any = None
        self.to_pilot: Any = None
        self._graph, self._config, self._wanted, self._passive = graph, config, wanted_vehicle, passive
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._keep_looking, name="ros-discovery", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._done.set()
        self._thread.join(timeout=2)

    def _keep_looking(self) -> None:
        """Topics come in bunches, so it looks more often for a while after any change."""
        known: dict[str, str] = {}
        quiet_rounds = 0
        while True:
            try:
                topics = self._graph.topics()
                quiet_rounds, known = quiet_rounds + 1 if topics == known else 0, topics
                self._connect(topics)
                if quiet_rounds in _PARAMETER_ROUNDS:
                    self._read_parameters()
            except Exception as error:  # if this thread ended, no topic would ever be found again
                self.trouble = str(error)
            if self._done.wait(_EAGER_S if quiet_rounds < _EAGER_ROUNDS or not self.vehicle else _AT_EASE_S):
                return

    def _connect(self, topics: dict[str, str]) -> None:
        vehicles = assign_topics(topics, self._config)
        if self._wanted:
            self.vehicle = self._wanted if self._wanted in vehicles else self.vehicle
        else:
            if self.vehicle not in vehicles:
                self.vehicle = max(
                    sorted(vehicles), key=lambda name: len(vehicles[name]), default=self.vehicle
                )
            self.rivals = sorted(vehicles.keys() - {self.vehicle})
        own, trouble = vehicles.get(self.vehicle, []), ""
        self.own_topics = frozenset(own)
        if self._wanted and vehicles and not own:
            trouble = f"the graph has no vehicle {self._wanted}, only {', '.join(sorted(vehicles))}"
        for topic in own:
            try:
                self._graph.subscribe(topic, topics[topic])
            except ImportError as error:
                trouble = f"{topic} cannot be read ({error}): source the workspace that has {topics[topic]}"
        if not self._passive:
            if self.diagnostics is None:
                self.diagnostics = self._graph.advertise(
                    DIAGNOSTICS, message_class("diagnostic_msgs/DiagnosticArray")
                )
            if own and self.to_pilot is None:
                self._find_pilot(
                    [topic for topic in topics if topic.endswith(_TO_PILOT)], own, len(vehicles) == 1
                )
        self.trouble = trouble

    def _read_parameters(self) -> None:
        for topic in self.own_topics:
            if topic.endswith(_PARAMETER_TOPICS):
                self.parameters = self._graph.parameters(topic.rpartition("/")[0])

    def _find_pilot(self, candidates: list[str], own: list[str], alone: bool) -> None:
        """The mavros that publishes the vehicle's topics, or the only one there is."""
        ours = [
            c for c in candidates if any(topic.startswith(c.removesuffix(_TO_PILOT) + "/") for topic in own)
        ]
        if ours or (alone and len(candidates) == 1):
            try:
                text_class = message_class("mavros_msgs/StatusText")
            except ImportError:
                self.send_blocker = "mavros_msgs cannot be imported"
            else:
                self.to_pilot, self.send_blocker = (
                    self._graph.advertise((ours or candidates)[0], text_class),
                    "",
                )
