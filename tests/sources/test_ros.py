import random
import re
import sqlite3
import struct
from collections import Counter
from contextlib import closing
from itertools import permutations
from types import SimpleNamespace as Message

import numpy as np
import pytest
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from flightwatch.config import Config, CustomField
from flightwatch.sources.recordings import find_recordings, read_recording
from flightwatch.sources.ros.decoding import Decoder
from flightwatch.sources.ros.storage import Topic
from flightwatch.sources.ros.translate import RosTranslator, assign_topics
from tests.sources.reading import by_stream, samples_of, streams_of, texts
from tests.sources.writers import flight as f
from tests.sources.writers import ros, tlog


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    path = tmp_path_factory.mktemp("ros") / "plain.bag"
    ros.write_mavros_bag(path, 1)
    return path


def without_definitions(path):
    """As Humble and earlier write it."""
    with closing(sqlite3.connect(path)) as database:
        database.execute("DROP TABLE message_definitions")


@pytest.mark.parametrize("compression", ["BZ2", "LZ4"])
def test_compressed_ros1(tmp_path, plain, compression):
    ros.write_ros1(tmp_path / "a.bag", ros.mavros(1), compression)
    assert samples_of(tmp_path / "a.bag") == samples_of(plain)


@pytest.mark.parametrize(
    ("storage", "compression"),
    [("SQLITE3", None), ("SQLITE3", "FILE"), ("SQLITE3", "MESSAGE"), ("MCAP", "STORAGE")],
)
def test_a_ros2_folder_is_one_recording(tmp_path, plain, storage, compression):
    ros.write_ros2(tmp_path / "bag", ros.mavros(1), storage, compression)
    folder = (tmp_path / "bag").rename(tmp_path / "bag #1?")
    before = sorted(folder.iterdir())
    assert find_recordings([tmp_path]) == [folder]
    assert samples_of(folder) == samples_of(plain)
    assert sorted(folder.iterdir()) == before


def test_a_split_bag_is_read_in_the_order_of_its_metadata(tmp_path, plain):
    messages, folder = list(ros.mavros(1)), tmp_path / "bag"
    folder.mkdir()
    for number, part in ((9, messages[:100]), (10, messages[100:])):
        ros.write_ros2(tmp_path / f"a_{number}", part)
        (tmp_path / f"a_{number}/a_{number}.db3").rename(folder / f"a_{number}.db3")
    (folder / "metadata.yaml").write_text("relative_file_paths:\n- a_9.db3\n- a_10.db3\n")
    assert samples_of(folder) == samples_of(plain)


def test_a_bag_written_one_topic_after_another_is_read_in_time(tmp_path):
    ros.write_ros1(tmp_path / "a.bag", sorted(ros.mavros(3), key=lambda message: message[1]))
    times = [sample[0] for sample in samples_of(tmp_path / "a.bag")]
    assert times == sorted(times) and len(times) > 500


def test_a_ros1_bag_after_a_power_cut(tmp_path, plain):
    """It has no index, and its last chunk has no length."""
    content = bytearray(plain.read_bytes())
    chunk = content.rindex(b"compression=none")
    size_at = content.index(b"size=", chunk) + 5
    (length,) = struct.unpack_from("<I", content, size_at)
    content[size_at : size_at + 8] = bytes(8)
    (tmp_path / "a.bag.active").write_bytes(content[: size_at + 8 + length])
    streams = streams_of(tmp_path / "a.bag.active")
    assert "cut or damaged" in streams.pop("notice")[0][1][0]
    assert streams == streams_of(plain)


def test_an_mcap_with_no_chunks(tmp_path):
    ros.write_px4_mcap(tmp_path / "chunked", 1)
    content, at, records = (tmp_path / "chunked").read_bytes(), 8, []
    while at < len(content) - 8:
        kind, length = struct.unpack_from("<BQ", content, at)
        records.append(content[at + (49 if kind == 6 else 0) : at + 9 + length])  # of a chunk, what it holds
        at += 9 + length
    (tmp_path / "flat").write_bytes(content[:8] + b"".join(records) + content[-8:])
    assert samples_of(tmp_path / "flat") == samples_of(tmp_path / "chunked")


def test_with_no_definitions_standard_types_work_and_msg_path_gives_the_rest(tmp_path):
    ros.write_ap_dds_db3(path := tmp_path / "a.db3", 0.2)
    whole = samples_of(path)
    without_definitions(path)
    streams = streams_of(path)
    assert "accel" in streams and "mode" not in streams
    assert texts(streams, "notice") == [
        "The bag does not define ardupilot_msgs: pass --msg-path with the folder of the .msg files"
    ]
    (tmp_path / "msg").mkdir()
    (tmp_path / "msg/Status.msg").write_text(ros.DEFINITIONS["ardupilot_msgs/msg/Status"])
    assert samples_of(path, Config(msg_paths=(tmp_path,))) == whole


def test_a_definition_of_another_version_is_reported(tmp_path):
    ros.write_ap_dds_db3(path := tmp_path / "a.db3", 0.2)
    without_definitions(path)
    (tmp_path / "Status.msg").write_text("float64[20] other")
    assert "/ap/status" in texts(streams_of(path, Config(msg_paths=(tmp_path,))), "notice")[0]


def test_mavlink_frames_are_preferred_and_give_what_the_tlog_gives(tmp_path):
    ros.write_ros1(
        tmp_path / "a.bag", sorted([*ros.mavlink(1), *ros.mavros(1)], key=lambda message: message[0])
    )
    tlog.write_ardupilot(tmp_path / "a.tlog", 1)
    assert samples_of(tmp_path / "a.bag") == samples_of(tmp_path / "a.tlog")
    config = Config(custom_fields=(CustomField("custom.pwm", "ros", "mavros/rc/out", "channels[1]"),))
    assert streams_of(tmp_path / "a.bag", config)["custom.pwm"][0] == (f.BOOT_S, (1500,))


def test_each_namespace_is_a_vehicle(tmp_path):
    both = sorted(
        [*ros.mavros(0.2, "uav1/mavros"), *ros.mavros(0.2, "/uav2")], key=lambda message: message[0]
    )
    ros.write_ros1(tmp_path / "a.bag", both)
    batches = read_recording(tmp_path / "a.bag", Config())
    accels = Counter(batch.vehicle for batch in batches for sample in batch.samples if sample[1] == "accel")
    assert accels == {"uav1": 10, "uav2": 10}


def test_a_cameras_imu_is_not_a_vehicle():
    topics = ["/camera/imu/data", "/mavros/imu/data", "/fmu/in/vehicle_odometry", "/gimbal/state"]
    assert assign_topics(topics, Config()) == {"ros": ["/mavros/imu/data"]}


def test_a_remapped_topic_replaces_the_usual_one():
    config = Config(ros_topics={"xsens": "/mavros/imu/data_raw"})
    topics = ["/xsens", "/mavros/imu/data_raw", "/mavros/state"]
    assert assign_topics(topics, config) == {"ros": ["/mavros/state", "/xsens"]}


def rospy_message(seconds, **fields):
    return Message(header=Message(stamp=Message(secs=seconds, nsecs=0)), **fields)


def imu(seconds):
    return rospy_message(
        seconds, linear_acceleration=Message(x=1, y=2, z=3), angular_velocity=Message(x=0, y=0, z=0)
    )


def test_a_topic_on_another_clock_is_shifted_onto_the_imus():
    translator, times = RosTranslator(Config()), []
    for second in (10, 11, 5000, 5001):
        times.append(translator.translate("/mavros/imu/data_raw", imu(second))[0][0])
        pressure = rospy_message(f.UNIX_S + len(times), fluid_pressure=f.BARO)
        assert translator.translate("/mavros/imu/static_pressure", pressure) == [(second, "baro", (f.BARO,))]
    assert times == [10, 11, 5000, 5001]


def test_a_step_in_the_stamps_is_a_gap_only_if_reception_paused_too():
    translator = RosTranslator(Config())
    arrivals = [(10, 0), (11, 1), (350_000, 2), (350_001, 3), (350_061, 63), (5, 64)]
    times = [translator.translate("/mavros/imu/data_raw", imu(stamp), at)[0][0] for stamp, at in arrivals]
    assert times == [10 + at for _, at in arrivals]


def test_a_familiar_name_on_another_type_gives_nothing():
    assert RosTranslator(Config()).translate("/mavros/battery", rospy_message(1, data="full")) == []


@pytest.mark.parametrize(
    ("pulses", "airframes"),
    [
        ([1000] * 6 + [0, 0], ["multirotor"]),
        ([1650, 1700, 1610, 1720], ["multirotor"]),
        ([1500, 1450, 1000, 1500], []),
    ],
)
def test_a_multirotor_is_told_from_its_outputs(pulses, airframes):
    translator = RosTranslator(Config())
    samples = [
        s
        for _ in range(40)
        for s in translator.translate("/mavros/rc/out", rospy_message(1, channels=pulses))
    ]
    assert texts(by_stream(samples), "airframe") == airframes


@pytest.mark.parametrize("is_ros1", [True, False])
def test_fields_read_by_offset_are_those_that_rosbags_gives(is_ros1):
    """Texts and sequences of any length move what follows them, and in CDR its padding too."""
    text = "uint8 a # note\nstring s\nfloat64 b\nuint16[] n\nbool c\nstring[] skipped\n"
    text += "Inner[2] inner\nint64 K=7\n"
    text += "=" * 80 + "\nMSG: x/Inner\nstring name\nfloat32[2] v\n"
    store, chance = get_typestore(Stores.EMPTY), random.Random(4)
    store.register(get_types_from_msg(text, "x/msg/Outer"))
    wanted = ("a", "s", "b", "n", "c", "inner[1].v[1]")
    decoder = Decoder(Topic("/x", "x/msg/Outer", text, is_ros1), wanted, ())
    assert decoder.columns == wanted
    for _ in range(300):
        s, name, other = ("z" * chance.randrange(6) for _ in range(3))
        n, v = [chance.randrange(999) for _ in range(chance.randrange(4))], chance.randrange(99)
        inner = store.types["x/msg/Inner"](name, np.array([0, v], np.float32))
        outer = store.types["x/msg/Outer"](
            3, s, 0.5, np.array(n, np.uint16), True, [other] * len(n), [inner] * 2
        )
        data = bytes((store.serialize_ros1 if is_ros1 else store.serialize_cdr)(outer, "x/msg/Outer"))
        found = decoder.decode(data)
        assert [*found[:3], list(found[3]), *found[4:]] == [3, s, 0.5, n, True, v]
        with pytest.raises(ValueError):
            decoder.decode(data[:-5])


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_a_ros1_writer_may_order_a_headers_fields_as_it_likes(tmp_path, plain, order):
    pattern = rb"(\x04\0\0\0op=\x02)(\x09\0\0\0conn=.{4})(\x0d\0\0\0time=.{8})"
    content, count = re.subn(
        pattern, lambda m: b"".join(m[n + 1] for n in order), plain.read_bytes(), flags=re.S
    )
    (tmp_path / "a.bag").write_bytes(content)
    assert count > 100 and samples_of(tmp_path / "a.bag") == samples_of(plain)
