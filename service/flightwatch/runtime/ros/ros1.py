"""A ROS 1 graph, through rospy."""

import contextlib
import functools
import threading
import time
from collections import deque
from typing import Any

from flightwatch.runtime.ros.graph import NODE_NAME, QUEUE_DEPTH, Graph, Received, import_client

_REMEDY = (
    "source /opt/ros/noetic/setup.bash and `pip install rospkg` beside flightwatch,"
    " or set mavros's gcs_url to udp://@127.0.0.1:14551 and run udpin:127.0.0.1:14551"
)


class Ros1Graph(Graph):
    def __init__(self) -> None:
        self._rospy = import_client("rospy", _REMEDY)
        self._rosgraph = import_client("rosgraph", _REMEDY)
        self._generate = functools.cache(import_client("genpy.dynamic", _REMEDY).generate_dynamic)
        self._generating = threading.Lock()
        self._queue: deque[Received] = deque(maxlen=10 * QUEUE_DEPTH)
        self._subscribers: dict[str, Any] = {}
        self._published: dict[str, str] = {}
        self._master_pid: int | None = None

    def topics(self) -> dict[str, str]:
        master = self._rosgraph.Master(f"/{NODE_NAME}")
        try:
            pid, types = master.getPid(), dict(master.getTopicTypes())
            if self._master_pid is None:  # only now, since it would wait for the master for ever
                self._rospy.init_node(
                    NODE_NAME, [], anonymous=True, disable_signals=True, disable_rosout=True
                )
            elif pid != self._master_pid:
                self._register_again()
        except Exception as error:  # sockets, HTTP, XML-RPC and rospy share no narrower base class
            raise OSError(f"no ROS master answers at {master.master_uri}: {error}") from error
        self._master_pid = pid
        return types

    def subscribe(self, topic: str, type_name: str) -> None:
        if topic not in self._subscribers:
            self._subscribers[topic] = self._rospy.Subscriber(
                topic, self._rospy.AnyMsg, self._receive, topic, tcp_nodelay=True
            )

    def advertise(self, topic: str, message_class: Any) -> Any:
        self._published[topic] = message_class._type
        return self._rospy.Publisher(topic, message_class, queue_size=10)

    def parameters(self, node: str) -> dict[str, float]:
        found = self._rospy.get_param(node, {})
        return {name: value for name, value in found.items() if isinstance(value, int | float)}

    def take(self) -> list[Received]:
        return [self._queue.popleft() for _ in range(len(self._queue))]

    def stamp(self) -> Any:
        return self._rospy.Time.now()

    def byte(self, value: int) -> int:
        return value

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._rospy.signal_shutdown("stopped")

    def _receive(self, raw: Any, topic: str) -> None:
        """Publishers send their message definitions, so no message package need be installed."""
        header = raw._connection_header
        with self._generating:  # each connection has a thread, and genpy's generator has global state
            message = self._generate(header["type"], header["message_definition"])[header["type"]]()
        self.dropped += len(self._queue) == self._queue.maxlen
        self._queue.append((time.monotonic(), topic, message.deserialize(raw._buff)))

    def _register_again(self) -> None:
        """A restarted master knows nothing of us, and rospy never tells it."""
        master = self._rosgraph.Master(self._rospy.get_name())
        for topic, type_name in self._published.items():
            master.registerPublisher(topic, type_name, self._rospy.get_node_uri())
        while self._subscribers:
            self._subscribers.popitem()[1].unregister()
