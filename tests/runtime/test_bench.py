"""`check` in simulated time: it passes on each sound vehicle, and each fix that it prints works."""

from types import SimpleNamespace

import pytest

from flightwatch.config import Config
from flightwatch.inference.bundle import load_bundle
from flightwatch.runtime import bench, runner
from tests.runtime.autopilot import AUX_BANK, Autopilot
from tests.runtime.rig import FAST_SERIAL, STEP_S, Rig


@pytest.fixture
def check(monkeypatch):
    def run(autopilot, line_rate=FAST_SERIAL, config=None, **options):
        rig = Rig(autopilot, line_rate, **options)
        rig.serve, rig.link.wait = lambda: None, lambda pause_s: rig.run(STEP_S)
        clock = SimpleNamespace(monotonic=lambda: rig.now_s, time=lambda: rig.now_s, sleep=rig.run)
        for module in (bench, runner):
            monkeypatch.setattr(module, "time", clock)
        report = bench.run_bench_test(rig.link, load_bundle(), config or Config(), 20, passive=False)
        return "\n".join(report.lines), report.obstacles

    return run


def is_fully_covered(text, obstacles):
    return not obstacles and "propulsion  watched" in text and "fix:" not in text


@pytest.mark.parametrize(
    ("kind", "options", "airframe"),
    [
        ("copter", {"on_aux": True}, "multirotor"),
        ("plane", {}, "plane"),
        ("quadplane", {}, "VTOL"),
        ("px4", {"mode": "minimal"}, "multirotor"),
        ("px4", {"mode": "config", "on_aux": True}, "multirotor"),
    ],
)
def test_a_sound_vehicle_on_the_docs_parameters_is_fully_covered(check, kind, options, airframe):
    autopilot = Autopilot(kind, **options)
    autopilot.silent.add("NAV_CONTROLLER_OUTPUT")  # as in MANUAL
    text, obstacles = check(autopilot)
    assert is_fully_covered(text, obstacles) and airframe in text, text
    assert [text[:4] for text in autopilot.texts] == ["TEST"] and not autopilot.warnings


@pytest.mark.parametrize("line_rate", [None, FAST_SERIAL])
def test_px4_motors_on_a_bank_that_is_not_streamed(check, line_rate):
    text, obstacles = check(Autopilot("px4", mode="onboard", on_aux=True), line_rate)
    assert obstacles == ["Not watched: propulsion"] and f"-s {AUX_BANK} -r 25" in text, text
    mended = Autopilot("px4", mode="onboard", on_aux=True)
    mended.rates_hz[AUX_BANK] = 25
    assert is_fully_covered(*check(mended, line_rate))


def test_a_small_budget(check):
    text, obstacles = check(Autopilot(), None)
    assert not obstacles and "--budget 12" in text
    assert is_fully_covered(*check(Autopilot(), None, budget=12_000))


def test_a_missing_battery_monitor_can_be_muted(check):
    def copter():
        autopilot = Autopilot()
        autopilot.silent |= {"SYS_STATUS", "BATTERY_STATUS"}
        return autopilot

    text, obstacles = check(copter())
    assert obstacles == ["Not watched: power"] and "mute `power`" in text
    assert not check(copter(), config=Config(muted=frozenset({"power"})))[1]


def test_a_sensor_that_is_absurd_at_rest_fails_the_check(check):
    class Miscalibrated(Autopilot):
        def _message(self, name, at):
            message = super()._message(name, at)
            if name in ("RAW_IMU", "SCALED_IMU2"):
                message.zacc -= 400
            return message

    (obstacle,) = check(Miscalibrated())[1]
    assert "ccelerometer" in obstacle
