"""What the runner needs from a link, a ROS graph or a recording that is played."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from flightwatch.http.state import LinkStats, ServiceState
from flightwatch.runtime.pilot_text import PilotText
from flightwatch.telemetry.samples import Batch


@dataclass(frozen=True)
class RecordingFormat:
    suffix: str
    header: Callable[[bytes], bytes]
    """What a file starts with, given its first records. The recorder's thread calls it."""
    pack: Callable[[bytes], bytes] = bytes
    """Applied to each second's records."""


class Reading(NamedTuple):
    batch: Batch
    received_at: float
    """By the monotonic clock."""


class LiveSource(ABC):
    recording_format: RecordingFormat | None = None
    has_pilot = True
    armed: bool | None = None
    """For a source that knows it even when no timed sample comes."""
    is_silent = False
    """Not even that comes."""

    @abstractmethod
    def wait(self, pause_s: float) -> None:
        """Sleep this long, or less if data would pile up, or a little more if none is coming."""

    @abstractmethod
    def read(self, now_s: float) -> Reading | None:
        """The oldest unread data, little enough to score in a few milliseconds."""

    def take_records(self) -> bytes:
        """What has been read since the last call, as it goes into a recording. It piles up until then."""
        return b""

    @abstractmethod
    def stats(self) -> LinkStats:
        """All but `up`, which the runner judges."""

    @abstractmethod
    def fix_for(self, streams: Mapping[str, float]) -> str:
        """What the user can do about streams that are absent or too slow, given their rates."""

    def comes_in_flight(self, stream: str) -> bool:
        """Whether a stream that is absent is known to wait only for the vehicle to fly."""
        return False

    @property
    def send_blocker(self) -> str:
        """Why a text cannot be sent to the pilot now, or empty if it can."""
        return "a recording has no pilot"

    @property
    def settled(self) -> bool:
        """It has nothing more to ask for."""
        return True

    def tell(self, text: PilotText) -> None:  # noqa: B027 (optional)
        """Send a text to the pilot."""

    def sign_off(self, text: PilotText) -> None:
        """Send a last text to a pilot who has heard from us, though `send_blocker` now forbids more."""
        self.tell(text)

    def report(self, state: ServiceState, now_s: float) -> None:  # noqa: B027 (optional)
        """Show the far side that we are alive. Called twice a second, and only while the engine works."""

    def close(self) -> None:  # noqa: B027 (optional)
        """Let go of the port, the graph or the file."""
