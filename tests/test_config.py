import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flightwatch.cli.configuring import read_config
from flightwatch.config import Config, CustomField, load_config
from flightwatch.config.schema import validate
from flightwatch.errors import ConfigError


def load(tmp_path, text, encoding="utf-8"):
    (tmp_path / "config.toml").write_text(text, encoding)
    return read_config(tmp_path / "config.toml")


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
        ("vehicle = 3", "vehicle must be some text in quotes"),
        ("ros = 3", r"ros must be a table, as in \[ros\]"),
        ("ros.topcs = {}", "ros: 'topcs' is not a setting; did you mean 'topics'"),
        ("mute = [3]", "each entry of mute must be some text"),
        ("sensitivity.gyro = 2", "sensitivity: 'gyro' is not a subsystem"),
        ("sensitivity.imu = true", "sensitivity.imu must be a finite number"),
        ("channels.a.ulog = { scale = 2 }", "channels.a.ulog.field is missing"),
        ("channels.a.ulog = { field = 'a.b', where = { x = [] } }", "where.x must be a finite number"),
        ("build.airframe = 'quad'", "'quad' is not an airframe; choose from multirotor"),
        ("build.outputs.0 = 'flap'", "build.outputs: '0' must be a number from 1 to 16"),
        ("build.outputs.1 = 'motor3'", "did you mean 'motor 3'"),
        ("build.outputs = { 1 = 'motor 1', 2 = 'motor 1' }", "motor 1 on two outputs"),
        ("build.motors.1 = { forward = 1, right = 1 }", "build.motors.1.spin is missing"),
        ("build.motors.1 = { forward = 1, right = 1, spin = 'left' }", "choose from cw, ccw"),
        (
            "build = { outputs.1 = 'motor 2', motors.1 = { forward = 1, right = 1, spin = 'cw' } }",
            "but not motor 2",
        ),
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


def test_the_build_becomes_facts(tmp_path):
    text = """
        vehicle = "Survey 2"
        mute = ["autopilot", "autoencoder"]
        [build]
        airframe = "VTOL"
        outputs = { 9 = "motor 1", 1 = "aileron" }
        motors.1 = { forward = 0.3, right = -1, spin = "CCW" }
    """
    config = load(tmp_path, text)
    assert config.muted == {"autopilot", "autoencoder"}
    assert config.facts == (
        ("airframe", ("vtol",)),
        ("output_role", (9, "motor 1")),
        ("output_role", (1, "aileron")),
        ("motor_place", (1, 0.3, -1.0, -1.0)),
    )


NAMES = "vehicle mute sensitivity channels ros build outputs motors topics ulog field where imu 1 spin"
KEYS = st.sampled_from(NAMES.split()) | st.text(max_size=3)
VALUES = st.recursive(
    st.text(max_size=3) | st.floats() | st.integers() | st.booleans() | st.dates(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=5,
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.dictionaries(KEYS, VALUES, max_size=2))
def test_any_document_gives_a_config_or_one_line(document):
    try:
        assert isinstance(validate(document, Path(), ()), Config)
    except ConfigError as error:
        assert len(str(error).splitlines()) == 1


def test_pydantic_is_not_imported_without_a_file():
    code = "import sys; from flightwatch.cli.configuring import *; read_config(None); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "flightwatch.config" in modules and "pydantic" not in modules


def test_a_file_that_cannot_be_read(tmp_path):
    with pytest.raises(ConfigError, match="No such file"):
        load_config(tmp_path / "absent")
    with pytest.raises(ConfigError, match="save it as UTF-8"):
        load(tmp_path, "vehicle = 'a'", "utf-16")


def test_the_manuals_example_is_valid(tmp_path):
    manual = (Path(__file__).parent.parent / "docs/configuration.md").read_text()
    first, second = (load(tmp_path, block.split("```")[0]) for block in manual.split("```toml")[1:])
    assert (len(first.custom_fields), len(second.facts)) == (6, 9)


def test_an_invisible_character_in_the_vehicles_name_is_named(tmp_path):
    (tmp_path / "a.toml").write_text('vehicle = "Survey\N{NO-BREAK SPACE}2"', encoding="utf-8")
    with pytest.raises(ConfigError, match=r"U\+00A0"):
        load_config(tmp_path / "a.toml")
