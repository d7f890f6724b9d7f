from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from flightwatch.config import Config
from flightwatch.evaluation.labels import Label
from flightwatch.inference.rows import ROWS
from flightwatch_models import DEMO_FLIGHT
from flightwatch_training.data.corpus import FOLDS, fold_of
from flightwatch_training.data.corruptions import FAMILIES, UNUSUAL, USUAL, corrupt
from flightwatch_training.data.harmless import degrade
from flightwatch_training.data.material import families_of_fold, grid_of, read_takes
from flightwatch_training.data.stretches import Stretch, stretches_of
from flightwatch_training.train.autoencoder.dataset import FlightDataset
from flightwatch_training.train.autoencoder.norms import learn_norms
from flightwatch_training.train.autoencoder.segments import (
    FAULTY,
    HEALTHY,
    SUSPECT,
    corrupted_segment,
    healthy_segment,
    labelled_segment,
)
from tests.detection.simulation import copter_flight, run

DEMO = Label(
    Path(DEMO_FLIGHT),
    "demo",
    "motor_thrust_loss",
    ("propulsion",),
    122.62,
    None,
    None,
    None,
    None,
    {"magnitude": ""},
)


@pytest.fixture(scope="module")
def take():
    return read_takes(DEMO, 0)[0]


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_changes_the_axes_that_it_says_and_no_others(family):
    rng, times_s = np.random.default_rng(0), np.arange(500) / 25
    signal = np.sin(times_s[:, None] * [1, 1.7, 2.3]) + np.array([1, -2, 3]) + rng.normal(0, 0.01, (500, 3))
    draws = [corrupt(family, times_s[200:], signal[200:], signal[:200], [0.5] * 3, rng) for _ in range(8)]
    assert any(draws)
    for changed in filter(None, draws):
        moved = np.flatnonzero((changed.values != signal[200:]).any(axis=0))
        assert np.isfinite(changed.values).all() and set(changed.faulty) <= set(moved) <= set(changed.touched)


def test_a_delay_in_a_hover_is_no_fault():
    rng = np.random.default_rng(0)
    past, values = rng.normal(size=(2, 300, 1))
    assert corrupt("delayed", np.arange(300) / 25, values, past, [20.0], rng) is None


def test_every_unusual_family_is_left_out_of_one_fold():
    assert sorted(name for fold in range(FOLDS) for name in families_of_fold(fold)) == sorted(UNUSUAL)


def test_a_corruption_reaches_the_residuals_and_leaves_the_past_healthy(take):
    healthy, reached = healthy_segment(take.stretch, DEMO), 0
    assert len(take.episodes) > 2
    for episode in take.episodes:
        segment = corrupted_segment(healthy, episode)
        changed, start = segment.stretch.values != segment.clean.values, -len(episode.columns)
        assert not changed[:, :start].any() and not segment.truth[:, :start].any()
        assert {each.family for each in episode.corruptions} <= {*USUAL, *families_of_fold(episode.fold)}
        faulty = [row for row, truth in zip(ROWS, segment.truth, strict=True) if FAULTY in truth]
        assert {row.channel for row in faulty} == {
            name for each in episode.corruptions for name in each.faulty
        }
        for row in (row for row in faulty if row.subsystem in ("imu", "compass", "barometer")):
            assert changed[segment.stretch.channels.index(row.residual.name)].any()
            reached += 1
    assert reached


def test_a_label_makes_its_subsystem_suspect_unless_a_new_trajectory_leaks_it(take):
    segment = labelled_segment(take.stretch, DEMO)
    suspects = [row for row, truth in zip(ROWS, segment.truth[:, -1], strict=True) if truth != HEALTHY]
    assert segment.truth.max() == SUSPECT and {row.subsystem for row in suspects} == {"propulsion"}
    assert [row.channel for row in suspects if row.channel.startswith("motor")] == ["motor.0"]
    assert labelled_segment(take.stretch, replace(DEMO, columns={"sequence": "engine_with_emr_traj"})) is None


def test_a_fold_draws_neither_its_groups_nor_its_families(take):
    other = (fold_of(DEMO) + 1) % FOLDS
    marked = replace(take, episodes=[replace(episode, fold=other) for episode in take.episodes])
    dataset = FlightDataset([(DEMO, [marked])], 0)
    assert dataset.pools(fold_of(DEMO)) == [] and dataset.pools(other, {"healthy": 1})
    assert dataset.pools(other, {"corrupted": 1}) == [] and dataset.pools(None, {"corrupted": 1})


def test_training_reads_what_the_whole_engine_puts_in_the_ring():
    samples = copter_flight(20)
    (trained,), (flown,) = map(
        stretches_of, (grid_of(samples), run(samples, Config(), keep_grid=True).history.grid)
    )
    flown = flown.select(trained.channels)
    assert np.array_equal(trained.values, flown.values) and np.array_equal(trained.fresh, flown.fresh)


def test_a_poor_link_loses_samples_and_no_facts():
    samples = copter_flight(60)
    degraded = degrade(samples, np.random.default_rng(1))
    kept = {
        name: sum(each[1] == name for each in degraded) / sum(each[1] == name for each in samples)
        for name in ("gyro", "airframe")
    }
    assert 0 < kept["gyro"] < 1 == kept["airframe"]


def test_a_steady_channel_gets_a_band_and_one_that_runs_down_does_not():
    values = np.float32([28 + np.random.default_rng(0).normal(0, 0.1, 600), np.linspace(90, 60, 600).round()])
    norms = learn_norms([Stretch(["custom.bus", "custom.fuel"], np.arange(600) / 10, values, values > 0)])
    assert norms["custom.bus:centre"] == pytest.approx(28, abs=0.1) and "custom.fuel:gain" not in norms
    assert norms["custom.fuel:least_unit"] == 1
