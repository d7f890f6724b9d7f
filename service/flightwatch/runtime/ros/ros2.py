"""A ROS 2 graph, through rclpy."""

import os
import time
from operator import itemgetter
from typing import Any

from flightwatch.errors import SourceError
from flightwatch.runtime.ros.graph import (
    NODE_NAME,
    QUEUE_DEPTH,
    Graph,
    Received,
    import_client,
    message_class,
)

_ANSWER_S = 1.5
_REMEDY = (
    "source /opt/ros/DISTRO/setup.bash, and install flightwatch with ROS's own Python"
    " in an environment made by `python3 -m venv --system-site-packages`"
)


class Ros2Graph(Graph):
    def __init__(self) -> None:
        self._rclpy = rclpy = import_client("rclpy", _REMEDY)
        qos = import_client("rclpy.qos", _REMEDY)
        # All three autopilot bridges publish best-effort, which a reliable subscriber never hears.
        self._qos = qos.QoSProfile(depth=QUEUE_DEPTH, reliability=qos.ReliabilityPolicy.BEST_EFFORT)
        self._subscriptions: dict[str, Any] = {}
        try:
            rclpy.init(args=[], signal_handler_options=rclpy.SignalHandlerOptions.NO)
            self._node = self._create_node("")
        except RuntimeError as error:
            raise SourceError(f"cannot join the ROS 2 graph: {error}") from error

    def topics(self) -> dict[str, str]:
        return {topic: types[0] for topic, types in self._node.get_topic_names_and_types() if types}

    def subscribe(self, topic: str, type_name: str) -> None:
        if topic not in self._subscriptions:
            subscription = self._node.create_subscription(
                message_class(type_name), topic, lambda _: None, self._qos
            )
            self._subscriptions = {**self._subscriptions, topic: subscription}

    def advertise(self, topic: str, message_class: type) -> Any:
        return self._node.create_publisher(message_class, topic, 10)

    def parameters(self, node: str) -> dict[str, float]:
        """Through a node of its own, since spinning ours would take its messages."""
        from rcl_interfaces.msg import ParameterType
        from rcl_interfaces.srv import GetParameters, ListParameters
        from rclpy.executors import SingleThreadedExecutor

        asker = self._create_node("_parameters")
        executor = SingleThreadedExecutor()

        def call(service: Any, name: str, **fields: Any) -> Any:
            client = asker.create_client(service, f"{node}/{name}")
            if not client.wait_for_service(_ANSWER_S):
                return None
            answer = client.call_async(service.Request(**fields))
            self._rclpy.spin_until_future_complete(asker, answer, executor, _ANSWER_S)
            return answer.result()

        try:
            listed = call(ListParameters, "list_parameters")
            found = listed and call(GetParameters, "get_parameters", names=listed.result.names)
        finally:
            executor.shutdown()
            asker.destroy_node()
        return {
            name: value.integer_value or value.double_value
            for name, value in (zip(listed.result.names, found.values, strict=False) if found else ())
            if value.type in (ParameterType.PARAMETER_INTEGER, ParameterType.PARAMETER_DOUBLE)
        }

    def take(self) -> list[Received]:
        """As an executor takes them, but all at once: it would rebuild its wait set for every message."""
        taken, now_s = [], time.monotonic()
        for topic, subscription in self._subscriptions.items():
            with subscription.handle:
                for _ in range(QUEUE_DEPTH):
                    found = subscription.handle.take_message(subscription.msg_type, False)
                    if found is None:
                        break
                    message, facts = found
                    taken.append((facts["received_timestamp"] or facts["source_timestamp"], topic, message))
        return [(now_s, topic, message) for _, topic, message in sorted(taken, key=itemgetter(0))]

    def stamp(self) -> Any:
        return self._node.get_clock().now().to_msg()

    def byte(self, value: int) -> bytes:
        return bytes([value])

    def close(self) -> None:
        self._node.destroy_node()
        self._rclpy.try_shutdown()

    def _create_node(self, suffix: str) -> Any:
        name = f"{NODE_NAME}_{os.getpid()}{suffix}"
        return self._rclpy.create_node(name, enable_rosout=False, start_parameter_services=False)
