import csv
import math

import numpy as np
import pytest
import torch
from click.testing import CliRunner

from flightwatch.alerts.alert import Alert
from flightwatch.evaluation.labels import read_labels
from flightwatch.inference.fault_features import PLANES, WINDOW
from flightwatch_training.data.injection import FAULT_KINDS, Fault, channel_signal
from flightwatch_training.experiments.__main__ import main
from flightwatch_training.experiments.runner import Run
from flightwatch_training.experiments.wtdan.baselines import Daan, paper_network
from flightwatch_training.experiments.wtdan.domains import SENSOR_TRANSFERS, Domain
from flightwatch_training.experiments.wtdan.injected_replay import Trial, draw_trials, judge, real_flights
from flightwatch_training.experiments.wtdan.methods import METHODS
from flightwatch_training.experiments.wtdan.simulator_faults import true_kind
from flightwatch_training.models.wtdan import HIDDEN, WIDTH, Layers, new_network
from flightwatch_training.train.wtdan.flights import SIMULATED_SETS, classifier_labels


def quick(name, data, out):
    return CliRunner().invoke(main, [name, "--quick", "--data", str(data), "--out", str(out)])


def test_quick_transfers_give_every_row_and_figure(data, tmp_path):
    result = quick("wtdan", data, tmp_path)
    assert result.exit_code == 0, result.exception
    assert all(result.stdout.count(f"| {method.name} |") >= 2 for method in METHODS)
    assert len(list(tmp_path.glob("*/*.png"))) == 2


def test_quick_replay_tries_every_kind(data, tmp_path):
    result = quick("injected-replay", data, tmp_path)
    assert result.exit_code == 0, result.exception
    with next(tmp_path.glob("*/trials.csv")).open() as file:
        trials = list(csv.DictReader(file))
    assert tuple(trial["kind"] for trial in trials) == FAULT_KINDS
    assert sum(trial["right_kind"] == "True" for trial in trials) >= 3


def test_a_simulators_gyro_bias_is_named(data, tmp_path):
    assert "| bias | 1 | 1 | 1 |" in quick("simulator-faults", data, tmp_path).stdout


def test_no_simulated_fault_that_is_tested_on_trains_the_classifier(data):
    labels = [label for name in SIMULATED_SETS for label in read_labels(data / name / "labels.csv")]
    tested = {label.path for label in labels if true_kind(label)}
    assert tested
    assert not tested & {label.path for label in classifier_labels(data)}


@pytest.mark.parametrize("build", [paper_network, new_network])
def test_both_ends_of_the_window_reach_the_output(build):
    torch.manual_seed(0)
    planes = torch.randn(8, WINDOW, len(PLANES), requires_grad=True)
    build()(planes).sum().backward()
    assert planes.grad[:, :20].any()
    assert planes.grad[:, -20:].any()


def test_a_folder_without_flights_gets_one_line(tmp_path):
    result = quick("wtdan", tmp_path, tmp_path)
    assert result.exit_code == 2
    assert "labels.csv" in result.output


def test_no_axis_of_the_target_sensor_is_a_source():
    for transfer in SENSOR_TRANSFERS:
        sensor = transfer.target.channels[0].split(".")[0]
        assert not [name for name in transfer.wide_source.channels if name.startswith(sensor)]


def test_no_recording_is_both_trained_and_tested_on(data, tmp_path):
    run, domain = Run(data, tmp_path), Domain("alfa", ("gyro.z",))
    train, test = ({signal.tobytes() for signal in domain.signals(run, test=side)} for side in (False, True))
    assert len(train) + len(test) == 33
    assert not train & test


def test_an_injected_spike_is_where_and_as_large_as_its_trial_says(data, tmp_path):
    (label, _), *_ = real_flights(Run(data, tmp_path))
    trial = next(trial for trial in draw_trials(label, 1) if trial.fault.kind == "instant")
    jumps = np.diff(channel_signal(trial.samples, trial.channel)[1]) / trial.unit
    assert jumps[trial.fault.start - 1] == pytest.approx(trial.fault.size, abs=4)


@pytest.mark.parametrize(
    ("fault", "severity", "kind", "channels", "raised_s", "expected"),
    [
        ("bias", "warning", "bias", ("mag.x", "mag.y"), 20.2, (True, True, True)),
        ("bias", "warning", "drift", ("mag.x",), 20.2, (True, True, False)),
        ("bias", "warning", "bias", ("mag.y", "mag.x"), 20.2, (True, False, False)),
        ("bias", "warning", "bias", ("mag.x",), 19.0, (False, False, False)),
        ("bias", "info", "bias", ("mag.x",), 20.2, (False, False, False)),
        ("instant", "info", "instant", ("mag.x",), 20.2, (True, True, True)),
    ],
)
def test_what_counts_as_named(fault, severity, kind, channels, raised_s, expected):
    alert = Alert("id", "v", 1, None, "b", severity, "compass", kind, channels, 20, raised_s, None, 2, "")
    outcome = judge("file", Trial("mag.x", Fault(fault, 200, 30, 10), 1, 10, 20.0, []), [alert])
    assert (outcome.alerted, outcome.right_channel, outcome.right_kind) == expected


def test_daan_with_discriminators_at_chance_costs_log_two():
    objective = Daan()
    for parameter in objective.parameters():
        parameter.data.zero_()
    side = Layers(torch.ones(4, WIDTH), torch.ones(4, HIDDEN), torch.ones(4, 5))
    assert objective(side, side, 0.5).item() == pytest.approx(math.log(2))
