"""The shipped bundle on real and simulated flights. It must not get worse on these."""

import subprocess
import sys

import pytest

from flightwatch.config import Config
from flightwatch.evaluation.labels import read_labels
from flightwatch.evaluation.report import build_report, score_replays
from flightwatch.inference.bundle import load_bundle
from flightwatch.replay import replay, replay_batches
from flightwatch.sources.recordings import read_recording
from flightwatch.telemetry.samples import Batch
from flightwatch_training.evaluate.thinning import thin
from tests.detection.simulation import default_bundle, spoil


def figures(labels, rate_hz=None):
    scored = []
    for label in labels:
        batches = read_recording(label.path, Config())
        replays = replay_batches(thin(batches, rate_hz) if rate_hz else batches, default_bundle(), Config())
        scored.append(score_replays(label, replays))
    return build_report(scored)["overall"]


def test_alfa(data):
    overall = figures(read_labels(data / "alfa/blind/labels.csv"))
    assert overall["found"] == overall["named"] == 25 and overall["false_alarms"] <= 1
    assert overall["median_delay_s"] <= 0.9 and overall["mean_delay_s"] <= 2.0


def test_every_other_simulated_flight(data):
    overall = figures(read_labels(data / "sitl/labels.csv")[::2])
    assert overall["found"] == overall["named"] >= 30 and overall["false_alarms"] == 0
    assert overall["median_delay_s"] <= 0.85


def test_simulated_flights_at_4_hz(data):
    overall = figures(read_labels(data / "sitl/labels.csv")[1::4], rate_hz=4)
    assert overall["found"] >= 14 and overall["false_alarms"] == 0


def test_field_logs(data):
    labels = [
        label for label in read_labels(data / "field/labels.csv") if label.by_s or label.fault == "none"
    ]
    overall = figures(labels)
    assert overall["found"] == 8 and overall["false_alarms"] == 0


@pytest.mark.parametrize(
    ("flight", "onset_s", "subsystem"),
    [("2018-07-18-15-53-31_1", 116.27, "propulsion"), ("2018-09-11-15-06-34_1", 55.53, "control")],
)
def test_real_failures_as_tlogs_and_as_bags(data, flight, onset_s, subsystem):
    for path in (data / f"alfa/blind/{flight}.tlog", next((data / "alfa/bags").glob(f"*{flight}*.bag"))):
        (result,) = replay(path, default_bundle(), Config())
        alarm = next(alert for alert in result.alerts if alert.is_alarm)
        assert alarm.subsystem == subsystem and alarm.channels and onset_s <= alarm.raised_s < onset_s + 2


@pytest.mark.parametrize(
    ("stream", "change", "expected"),
    [
        ("voltage", lambda values, seconds: (values[0] * max(0.78, 1 - 0.05 * seconds),), ("power", "sag")),
        ("baro", lambda *_: None, ("barometer", "silent")),
        ("gps", lambda *_: None, ("gps", "silent")),
        ("accel", lambda *_: None, ("imu", "silent")),
    ],
)
@pytest.mark.parametrize(
    "file", ["sitl/plane/flight_009.tlog", "field/dataflash/h3ct0r-octo/16-07-13_17-52-16.bin"]
)
def test_a_sag_or_a_silence_put_into_a_healthy_flight(data, file, stream, change, expected):
    samples = [sample for batch in read_recording(data / file, Config()) for sample in batch.samples]
    onset = samples[-1][0] - 100
    (result,) = replay_batches([Batch("", spoil(samples, stream, change, onset))], default_bundle(), Config())
    assert [(alert.subsystem, alert.kind) for alert in result.alerts if alert.is_alarm] == [expected]


def test_a_bundle_trained_on_the_octocopter_finds_its_cut_propeller(data, tmp_path):
    logs = {int(path.stem): path for path in (data / "field/dataflash/air-isz-octo").glob("*.BIN")}
    command = ["train", logs[1], logs[2], "--out", tmp_path / "octo", "--effort=0.05"]
    subprocess.run([sys.executable, "-m", "flightwatch", *command], check=True, capture_output=True)
    bundle = load_bundle(tmp_path / "octo")
    for number, is_cut in ((7, True), (8, True), (14, False)):
        (result,) = replay(logs[number], bundle, Config())
        raised = [
            alert.raised_s
            for alert in result.alerts
            if alert.is_alarm and alert.subsystem in ("propulsion", "airframe")
        ]
        assert [time_s - result.history.flights[0][0] < 10 for time_s in raised] == [True] * is_cut
