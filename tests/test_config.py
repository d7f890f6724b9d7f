from pathlib import Path

import pytest

from flightwatch.config import Config, CustomField, load_config
from flightwatch.errors import ConfigError


def load(tmp_path, text, encoding="utf-8"):
    (tmp_path / "config.toml").write_text(text, encoding)
    return load_config(tmp_path / "config.toml")


def test_every_setting(tmp_path):
    (tmp_path / "msgs").mkdir()
    text = """
        vehicle = "Survey 2"
        mute = ["mag.z", "baro", "power", "custom.fuel"]
        sensitivity = { imu = 2 }
        [channels.fuel]
        mavlink = { field = "NAMED_VALUE_FLOAT.value", where = { name = "FUEL" }, scale = 1000, offset = 1 }
        ros = "/engine/state.tanks[0].pressure"
        [ros]
        msg_paths = ["msgs"]
        topics = { "/xsens" = "/mavros/imu/data_raw" }
    """
    assert load(tmp_path, text, "utf-8-sig") == Config(
        vehicle="Survey 2",
        muted=frozenset({"mag.z", "baro", "power", "custom.fuel"}),
        sensitivity={"imu": 2},
        custom_fields=(
            CustomField("custom.fuel", "mavlink", "NAMED_VALUE_FLOAT", "value", 1000, 1, (("name", "FUEL"),)),
            CustomField("custom.fuel", "ros", "/engine/state", "tanks[0].pressure"),
        ),
        ros_topics={"/xsens": "/mavros/imu/data_raw"},
        msg_paths=(tmp_path / "msgs",),
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("vehicle = ", "not valid TOML"),
        ("vehicel = 'a'", "did you mean 'vehicle'"),
        ("mute = 'baro'", "must be a list"),
        ("mute = ['acel.x']", "did you mean 'accel.x'"),
        ("sensitivity.imu = 0", "from 0.1 to 10"),
        ("sensitivity.imu = nan", "finite number"),
        ("[channels.fuel]", "needs at least one of"),
        ("channels.fuel.ulog = 'pressure'", "must name a message and its field"),
        ("channels.'a b'.ulog = 'a.b'", "letters, digits and underscores"),
        ("channels.a.ulog = { field = 'a.b', where = { 'x y' = 1 } }", "is not a field's name"),
        ("channels.a.mavlink = 'VFR_HUD.clim'", "did you mean 'climb'"),
        ("ros.topics.'/a' = '/mavros/imu/raw'", "is not a topic that flightwatch reads"),
        ("ros.msg_paths = ['absent']", "is not a folder"),
        pytest.param(
            "".join(f"channels.c{n}.ulog = 'a.b'\n" for n in range(257)), "the limit is 256", id="many"
        ),
        pytest.param("#" * 2**21, "too large", id="large"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, cause):
    with pytest.raises(ConfigError, match=cause) as error:
        load(tmp_path, text)
    assert str(error.value).startswith(str(tmp_path / "config.toml"))


def test_a_file_that_cannot_be_read(tmp_path):
    with pytest.raises(ConfigError, match="No such file"):
        load_config(tmp_path / "absent")
    with pytest.raises(ConfigError, match="save it as UTF-8"):
        load(tmp_path, "vehicle = 'a'", "utf-16")


def test_the_manuals_example_is_valid(tmp_path):
    manual = (Path(__file__).parent.parent / "docs/configuration.md").read_text()
    assert len(load(tmp_path, manual.split("```toml")[1].split("```")[0]).custom_fields) == 6


def test_an_invisible_character_in_the_vehicles_name_is_named(tmp_path):
    (tmp_path / "a.toml").write_text('vehicle = "Survey\N{NO-BREAK SPACE}2"', encoding="utf-8")
    with pytest.raises(ConfigError, match=r"U\+00A0"):
        load_config(tmp_path / "a.toml")
