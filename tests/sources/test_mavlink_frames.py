import math
import struct
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pymavlink.dialects.v20 import ardupilotmega as dialect
from pymavlink.generator.mavcrc import x25crc

from flightwatch.sources.mavlink.frames import MESSAGES, FrameDecoder
from flightwatch.sources.mavlink.translate import WANTED
from tests.sources.writers import tlog

FRAMES = [tlog.record(0, message)[8:] for _, message in tlog.messages(0.1)]


def decoded(pieces, wanted=WANTED):
    decoder = FrameDecoder(wanted)
    frames = [frame for piece in pieces for frame in decoder.decode(piece)] + decoder.decode(b"", last=True)
    return [frame[1:] for frame in frames]


@given(st.lists(st.integers(0, 600)))
def test_where_the_stream_is_cut_does_not_matter(cuts):
    stream = b"".join(FRAMES)
    edges = [0, *sorted(cuts), len(stream)]
    pieces = [stream[start:end] for start, end in pairwise(edges)]
    assert decoded(pieces) == decoded([stream])
    assert len(decoded([stream])) == len(FRAMES)


@given(st.lists(st.binary(max_size=20) | st.just(b"\xfd\xff\0\0\0\1\1\x1e\0\0"), min_size=1))
def test_junk_between_frames_loses_none(junk):
    pieces = [junk[index % len(junk)] + frame for index, frame in enumerate(FRAMES)]
    assert decoded(pieces) == decoded(FRAMES)


def test_no_flipped_bit_passes_the_checksum():
    frame = FRAMES[1]
    for bit in range(8 * len(frame)):
        damaged = bytearray(frame)
        damaged[bit // 8] ^= 1 << bit % 8
        assert decoded([bytes(damaged)]) == []


def test_version_1_signed_and_shortened_frames():
    message = dialect.MAVLink_attitude_message(5, 0.5, 0, 0, 0, 0, 0)
    signer = dialect.MAVLink(None, 1, 1)
    signer.signing.secret_key, signer.signing.sign_outgoing = bytes(32), True
    frames = [tlog.record(0, message, version=1)[8:], message.pack(signer), tlog.record(0, message)[8:]]
    decoder = FrameDecoder({"ATTITUDE": ("yaw", "roll", "time_boot_ms")})
    assert [frame[3] for frame in decoder.decode(b"".join(frames))] == [(0, 0.5, 5)] * 3
    assert decoder.junk_bytes == 0


@pytest.mark.parametrize("name", ["ESC_INFO", "ESC_STATUS"])
def test_the_layouts_that_we_add_give_their_published_checksum_seed(name):
    message = MESSAGES[name]
    crc = x25crc(f"{name} ")
    for field, c_type, length in zip(
        message.fieldnames, message.fieldtypes, message.array_lengths, strict=True
    ):
        crc.accumulate_str(f"{c_type} {field} ")
        crc.accumulate([length] * bool(length))
    assert crc.crc & 0xFF ^ crc.crc >> 8 == message.crc_extra


def comparable(value):
    if isinstance(value, bytes):
        return value.partition(b"\0")[0].decode("ascii", errors="replace")
    return "NaN" if isinstance(value, float) and math.isnan(value) else value


def reference_values(message, fields):
    values = (getattr(message, field) for field in fields)
    return [item for value in values for item in (value if isinstance(value, list) else [value])]


def check_against_pymavlink(path, every=1):
    """Every frame, or every few, has the values that the dialect's `decode` gives, and none is missed."""
    wanted = {message.msgname: message.fieldnames for message in dialect.mavlink_map.values()}
    data, reference = path.read_bytes(), dialect.MAVLink(None)
    frames = FrameDecoder(wanted, prefix=8).decode(data, last=True)
    end = 0
    for number, (at, sender, name, fields) in enumerate(frames):
        for between in range(end + 8, at):
            if data[between] in b"\xfd\xfe":
                with pytest.raises((dialect.MAVError, struct.error, LookupError)):
                    wanted[reference.decode(bytearray(data[between : frame_end(data, between)])).get_type()]
        end = frame_end(data, at)
        if number % every == 0:
            message = reference.decode(bytearray(data[at:end]))
            assert (name, sender) == (
                message.get_type(),
                message.get_srcSystem() << 8 | message.get_srcComponent(),
            )
            expected = reference_values(message, wanted[name])
            assert list(fields) == expected or list(map(comparable, fields)) == list(
                map(comparable, expected)
            )
    assert len(data.rstrip(b"\0")) - end < 300
    return len(frames)


def frame_end(data, at):
    return at + data[at + 1] + (8 if data[at] == 0xFE else 12 + 13 * (data[at + 2] & 1))


def test_it_agrees_with_pymavlink_on_real_tlogs(data):
    """A sample, for speed. `python -m tests.sources.test_mavlink_frames FOLDER` compares everything."""
    for path in sorted(data.glob("field/tlog/*/*")) + sorted(data.glob("alfa/blind/*.tlog"))[:2]:
        assert check_against_pymavlink(path, every=23) > 1000


if __name__ == "__main__":
    import sys
    from pathlib import Path

    counts = [check_against_pymavlink(path) for path in sorted(Path(sys.argv[1]).rglob("*.tlog"))]
    print(f"{sum(counts)} frames of {len(counts)} tlogs agree")
