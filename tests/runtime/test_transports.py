import socket
import threading
from contextlib import closing

import pytest

from flightwatch.errors import SourceError
from flightwatch.runtime.mavlink.transports import open_transport
from flightwatch.runtime.pacing import BLIND_PAUSE_S, Pacer
from tests.runtime.process import until
from tests.runtime.wires import free_port


@pytest.mark.parametrize(
    "address", ["udpin:14550", "tcp:localhost:0", "tcp:a..b:1", "udpout:127.0.0.1:70000", "/dev/ttyS9,fast"]
)
def test_a_malformed_address_is_refused_with_the_right_form(address):
    with pytest.raises(SourceError, match=r"HOST:PORT|DEVICE,BAUD"):
        open_transport(address)


def test_a_file_is_never_taken_for_a_link(tmp_path):
    (tmp_path / "flight,57600").touch()
    assert open_transport(str(tmp_path / "flight,57600")) is None


def test_a_name_server_that_hangs_blocks_nothing(monkeypatch):
    answer, look_up = threading.Event(), socket.getaddrinfo
    with socket.create_server(("127.0.0.1", 0)) as server:
        monkeypatch.setattr(socket, "getaddrinfo", lambda *a, **k: answer.wait() and look_up(*a, **k))
        with closing(open_transport(f"tcp:localhost:{server.getsockname()[1]}")) as link:
            assert link.read(0.0) == b"" and "looking up" in link.trouble
            answer.set()
            link.read(5.0)
            with server.accept()[0] as far_end:
                far_end.send(b"hello")
                assert until(lambda: link.read(6.0)) == b"hello" and not link.trouble


def test_udpin_follows_a_sender_to_its_new_port():
    port = free_port()
    with closing(open_transport(f"udpin:127.0.0.1:{port}")) as link:
        for now_s in (0.0, 1.0):
            with socket.socket(type=socket.SOCK_DGRAM) as router:
                router.settimeout(30)
                router.sendto(bytes(60_000), ("127.0.0.1", port))
                assert len(until(lambda now_s=now_s: link.read(now_s))) == 60_000
                assert link.write(b"answer") and router.recv(99) == b"answer"


def test_reads_follow_the_hops_only_while_the_link_keeps_time():
    pacer = Pacer()
    for hop in range(100):
        pacer.note(500 + hop / 10, hop / 10 + 0.03, hop / 10 + 0.1)
    assert pacer.pause_s(509.9) == pytest.approx(0.09)
    pacer.note(510.0, 10.43, 10.5)  # a burst
    assert pacer.pause_s(510.0) == BLIND_PAUSE_S
