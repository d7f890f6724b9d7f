"""Open whatever the user gave as SOURCE."""

from pathlib import Path

from flightwatch.config import Config
from flightwatch.errors import SourceError
from flightwatch.runtime.mavlink.link import MavlinkLink
from flightwatch.runtime.mavlink.policy import LinkOptions
from flightwatch.runtime.mavlink.transports import open_transport
from flightwatch.runtime.playback import Playback
from flightwatch.runtime.source import LiveSource
from flightwatch.sources.recordings import read_recording


def open_source(address: str, config: Config, options: LinkOptions) -> LiveSource:
    version, _, vehicle = address.partition(":")
    if version in ("ros1", "ros2"):
        from flightwatch.runtime.ros.node import RosNode
        from flightwatch.runtime.ros.ros1 import Ros1Graph
        from flightwatch.runtime.ros.ros2 import Ros2Graph

        return RosNode(Ros1Graph() if version == "ros1" else Ros2Graph(), config, vehicle, options.passive)
    if transport := open_transport(address):
        return MavlinkLink(transport, config, options)
    if not Path(address).exists():
        raise SourceError(
            f"{address} is no file, and not udpin:HOST:PORT, udpout:HOST:PORT, tcp:HOST:PORT,"
            " /dev/ttyX[,BAUD], ros1 or ros2"
        )
    return Playback(read_recording(Path(address), config))
