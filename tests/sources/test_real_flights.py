"""Physics confirms each mapping on the shared flights."""

import numpy as np
import pytest

from tests.sources.reading import streams_of

# One flight of each vehicle that flew under control. The crashes tumble too fast for their sampling.
FLIGHTS = [
    "field/ulog/auterion-quad/*", "field/ulog/cosero-quad-a/March16*", "field/ulog/frrs-motor-quad/*",
    "field/ulog/fsyr-octo/log_123*", "field/ulog/mercy-f450/log_24*", "field/dataflash/air-isz-octo/*01.BIN",
    "field/dataflash/beastayyg*/*", "field/dataflash/dronekit-server*/*", "field/*/forum-beast*/*0039*",
    "field/dataflash/h3ct0r*/*", "field/dataflash/jburdy*/*", "field/tlog/cuav-plane/*",
    "field/tlog/code-lever-quad/*31-24.tlog", "field/tlog/dronekit-server-plane/*", "field/tlog/fuga*/*",
    "field/tlog/olivieri-quad/*614.tlog", "field/tlog/uavlog*/*", "field/ros1/bintel-quad/*",
    "alfa/bags/*31_1-rebuilt.bag", "alfa/bags/*16-55.bag", "sitl/protocol/copter_default_4hz.tlog",
]  # fmt: skip


def table(streams, name):
    """Times and values, or None for a stream that is absent or reads 0 throughout."""
    rows = sorted(dict(streams.get(name, [])).items())
    values = np.array([row[1] for row in rows], float)
    return (np.array([row[0] for row in rows]), values) if values.any() else None


def agreement(level, rate, lag_s, largest):
    """The correlation and the slope of a level's change against its rate's integral."""
    (times, levels), (rate_times, rates) = level, rate
    integral = np.cumsum(np.minimum(np.diff(rate_times), 1) * (rates[1:] + rates[:-1]) / 2)
    integral = np.interp(times, rate_times[1:], integral)
    lag = max(1, round(lag_s / np.median(np.diff(times))))
    change, expected = levels[lag:] - levels[:-lag], integral[lag:] - integral[:-lag]
    sound = (abs(change) < largest) & (times[lag:] - times[:-lag] < 3 * lag_s)
    change, expected = change[sound], expected[sound]
    return np.corrcoef(change, expected)[0, 1], change @ expected / (expected @ expected)


@pytest.mark.parametrize("pattern", FLIGHTS)
def test_physics(data, pattern):
    (path,) = data.glob(pattern)
    streams = streams_of(path)
    accel, gyro, mag, attitude, height, velocity = (
        table(streams, name) for name in ("accel", "gyro", "mag", "attitude", "height", "velocity")
    )
    assert accel or mag
    if accel:
        tilt = np.interp(accel[0], attitude[0], np.hypot(*attitude[1][:, :2].T))
        assert np.median(accel[1][tilt < 0.4, 2]) == pytest.approx(-9.8, abs=1.3)
    if mag:
        assert 18e-6 < np.median(np.linalg.norm(mag[1], axis=1)) < 70e-6
    if gyro and np.median(np.diff(gyro[0])) < 0.15 and np.ptp(attitude[1][:, 0]) > 0.1:
        roll, pitch = (np.interp(gyro[0], attitude[0], attitude[1][:, axis]) for axis in (0, 1))
        p, q, r = gyro[1].T
        turn = q * np.sin(roll) + r * np.cos(roll)
        rates = (p + turn * np.tan(pitch), q * np.cos(roll) - r * np.sin(roll), turn / np.cos(pitch))
        for axis, rate in enumerate(rates):
            correlation, slope = agreement((attitude[0], attitude[1][:, axis]), (gyro[0], rate), 0.5, 1)
            assert correlation > 0.55 and 0.45 < slope < 1.3, axis
    if height and velocity and np.ptp(height[1]) > 2:
        correlation, slope = agreement((height[0], height[1][:, 0]), (velocity[0], -velocity[1][:, 2]), 3, 60)
        assert correlation > 0.55 and 0.5 < slope < 1.3


@pytest.mark.parametrize("flight", ["2018-07-18-16-37-39_1", "2018-09-11-14-16-55"])
def test_a_bag_of_mavlink_frames_gives_its_tlogs_values(data, flight):
    bag, tlog = (
        streams_of(data / f"alfa/bags/{flight}.bag"),
        streams_of(data / f"alfa/recorded/{flight}.tlog"),
    )
    del bag["record_time"], tlog["record_time"]
    assert bag == tlog


@pytest.mark.parametrize("flight", ["2018-07-18-15-53-31_1", "2018-09-11-15-06-34_1"])
def test_a_bag_of_mavros_topics_gives_its_tlogs_values(data, flight):
    bag = streams_of(data / f"alfa/bags/{flight}-rebuilt.bag")
    tlog = streams_of(data / f"alfa/recorded/{flight}.tlog")
    # mavros takes height and velocity from another message than we do, sent a moment later.
    tolerances = {
        "accel": 1e-4, "gyro": 1e-6, "mag": 1e-10, "baro": 0.01, "attitude": 1e-4, "rate": 1e-6,
        "attitude_target": 1e-6, "airspeed": 1e-6, "airspeed_error": 1e-6, "height_error": 1e-6,
        "height": 0.2, "velocity": 0.2,
    }  # fmt: skip
    for name, tolerance in tolerances.items():
        count = min(len(bag[name]), len(tlog[name]))
        assert count > 100
        ours, theirs = (np.array([values for _, values in streams[name][-count:]]) for streams in (bag, tlog))
        assert np.quantile(abs(ours - theirs), 0.99) <= tolerance, name
