"""A link and an autopilot double joined in memory, in simulated time."""

from flightwatch.config import Config
from flightwatch.http.state import ServiceState
from flightwatch.runtime.mavlink.link import MavlinkLink
from flightwatch.runtime.mavlink.policy import LinkOptions
from flightwatch.runtime.mavlink.transports import Transport

FAST_SERIAL = 92160
STEP_S = 0.06


class Pipe(Transport):
    def __init__(self, line_rate=None):
        super().__init__("pipe")
        self.line_rate = line_rate
        self.incoming, self.outgoing = [], []

    def _connect(self, now_s):
        return self.incoming

    def _drain(self, now_s):
        data, self.incoming[:] = b"".join(self.incoming), []
        return data

    def _send(self, frame):
        self.outgoing.append(bytes(frame))
        return True


class Rig:
    def __init__(self, autopilot, line_rate=None, config=None, **options):
        self.autopilot, self.pipe = autopilot, Pipe(line_rate)
        self.link = MavlinkLink(self.pipe, config or Config(), LinkOptions(**options))
        self.board = ServiceState(None, "test")
        self.neighbours = []
        """Frames that others put on the link, once a second."""
        self.channel = list
        """What the way from the autopilot does to its frames."""
        self.echo = self.cut_transmit_wire = False
        self.sent, self.readings = [], []
        self._steps = 0

    def run(self, seconds):
        for _ in range(round(seconds / STEP_S)):
            self._steps += 1
            self.pipe.incoming += self.channel(self.autopilot.step(self.now_s))
            if self._steps % 17 == 15:
                self.pipe.incoming += self.neighbours
            self.serve()
            frames, self.pipe.outgoing = self.pipe.outgoing, []
            self.sent += frames
            if not self.cut_transmit_wire:
                self.autopilot.receive(b"".join(frames))
            if self.echo:
                self.pipe.incoming += frames
        return self

    def serve(self):
        if reading := self.link.read(self.now_s):
            self.readings.append(reading)
        if self._steps % 8 == 0:
            self.link.report(self.board, self.now_s)

    @property
    def now_s(self):
        return 1000 + self._steps * STEP_S

    @property
    def samples(self):
        return [sample for reading in self.readings for sample in reading.batch.samples]

    def bytes_per_s(self, seconds=10):
        before = self.autopilot.sent_bytes + sum(map(len, self.sent))
        self.run(seconds)
        return (self.autopilot.sent_bytes + sum(map(len, self.sent)) - before) / seconds
