import numpy as np
import pytest
import torch

from flightwatch.errors import FlightwatchError
from flightwatch.inference.bundle import CLASSIFIER_FILE, open_session
from flightwatch_models import DEFAULT_BUNDLE
from flightwatch_training.models.wtdan import new_network
from flightwatch_training.train.export import load_weights
from flightwatch_training.train.wtdan.trainer import adapt_classifier, train_classifier
from flightwatch_training.train.wtdan.windows import draw_windows, finished_fault, live_fault, to_tensors

SHIPPED = (DEFAULT_BUNDLE / CLASSIFIER_FILE).read_bytes()


def signals(seed):
    rng = np.random.default_rng(seed)
    return [rng.normal(size=1500) + 0.3 * rng.normal(size=1500).cumsum() for _ in range(4)]


def examples(cut):
    return to_tensors(draw_windows(signals(9), 300, cut, np.random.default_rng(0)))


def logits(model, inputs):
    return open_session(model).run(None, {"planes": inputs.float().numpy()})[0]


def accuracy(model):
    inputs, labels = examples(finished_fault)
    return np.mean(logits(model, inputs).argmax(axis=1) == labels.numpy())


@pytest.mark.parametrize("rows", [1, 300])
def test_onnx_and_torch_agree(rows):
    network = new_network()
    load_weights(network, SHIPPED)
    inputs = examples(live_fault)[0][:rows]
    with torch.no_grad():
        assert np.abs(logits(SHIPPED, inputs) - network(inputs).numpy()).max() < 1e-4


def test_a_little_training_learns_the_kinds():
    progress = []
    assert accuracy(train_classifier(signals(0), seed=0, steps=100, progress=progress.append)) > 0.6
    assert progress == sorted(progress)
    assert progress[-1] == 1


def test_adapting_changes_the_network_and_keeps_its_skill():
    adapted = adapt_classifier(SHIPPED, signals(1), seed=0, steps=30)
    inputs, _ = examples(live_fault)
    assert np.abs(logits(adapted, inputs) - logits(SHIPPED, inputs)).max() > 0.01
    assert accuracy(adapted) > 0.9


def test_flights_with_no_usable_sensor():
    unusable = [np.zeros(500), np.arange(20.0), np.full(500, np.nan)]
    assert adapt_classifier(SHIPPED, unusable, seed=0) == SHIPPED
    with pytest.raises(FlightwatchError, match="no flight has a sensor"):
        train_classifier(unusable, seed=0)
