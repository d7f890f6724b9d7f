"""Send frames over loopback UDP, as fast as the receiver takes them."""

import socket
import time
from pathlib import Path

from tests.runtime.autopilot import tlog_records
from tests.runtime.process import until
from tests.runtime.wires import free_port

_BURST = 150


def frames_between(start_s, end_s):
    return [frame for time_s, frame in tlog_records() if start_s <= time_s < end_s]


class Sender:
    def __init__(self):
        self.address = ("127.0.0.1", free_port())
        self.source = f"udpin:127.0.0.1:{self.address[1]}"

    def send(self, datagrams):
        with socket.socket(type=socket.SOCK_DGRAM) as link:
            for first in range(0, len(datagrams), _BURST):
                until(lambda: not self._unread_bytes(), "the receiver", every_s=0.002)
                for datagram in datagrams[first : first + _BURST]:
                    link.sendto(datagram, self.address)

    def play(self, records, speed=1.0, on_sent=lambda index: None):
        """Send (seconds, frame) at their own pace."""
        start = time.monotonic() - records[0][0] / speed
        with socket.socket(type=socket.SOCK_DGRAM) as link:
            for index, (time_s, frame) in enumerate(records):
                if (wait_s := start + time_s / speed - time.monotonic()) > 0:
                    time.sleep(wait_s)
                on_sent(index)
                link.sendto(frame, self.address)

    def _unread_bytes(self):
        for line in Path("/proc/net/udp").read_text().splitlines():
            if f": 0100007F:{self.address[1]:04X} " in line:
                return int(line.split()[4].partition(":")[2], 16)
        return 0
