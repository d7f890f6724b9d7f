import math

import pytest
import torch

from flightwatch.inference.patches import PATCHES, PLANES
from flightwatch_models import DEFAULT_BUNDLE
from flightwatch_training.models.autoencoder import Autoencoder
from flightwatch_training.train.autoencoder.fitting import labelled_loss, suspicion_loss
from flightwatch_training.train.autoencoder.muon import Muon
from flightwatch_training.train.autoencoder.segments import FAULTY, SUSPECT, UNKNOWN
from flightwatch_training.train.export import load_weights
from tests.detection.simulation import default_bundle


@pytest.fixture(scope="module")
def network():
    network = Autoencoder().requires_grad_(False)
    load_weights(network, (DEFAULT_BUNDLE / "autoencoder.onnx").read_bytes())
    return network


def rows(count):
    return torch.randn(count, PATCHES, PLANES, generator=torch.Generator().manual_seed(0))


def test_a_batch_of_windows_gives_what_the_export_gives_for_each(network):
    features, identity = rows(7), torch.arange(1, 8)
    log_odds, _ = network(features, identity, torch.arange(5) < torch.tensor([[2], [5]]))
    for window in (slice(0, 2), slice(2, 7)):
        inputs = {"features": features[window].numpy(), "identity": identity[window].numpy()}
        (exported,) = default_bundle().autoencoder.run(["log_odds"], inputs)
        torch.testing.assert_close(log_odds[window], torch.from_numpy(exported), atol=2e-3, rtol=1e-3)


def test_rows_sway_each_other_in_any_order_but_a_custom_channel_is_judged_alone(network):
    features, identity = rows(4), torch.tensor([1, 4, 7, 100])
    together = network(features, identity)[0]
    torch.testing.assert_close(
        network(features.flip(0), identity.flip(0))[0].flip(0), together, atol=2e-3, rtol=1e-3
    )
    torch.testing.assert_close(network(features[3:], identity[3:])[0], together[3:], atol=2e-3, rtol=1e-3)
    assert (network(features[:1], identity[:1])[0] - together[:1]).abs().max() > 0.01


def test_only_known_patches_count_and_one_suspect_is_enough():
    log_odds, truth = torch.zeros(2, PATCHES), torch.full((2, PATCHES), UNKNOWN)
    truth[0, -1] = FAULTY
    assert suspicion_loss(log_odds, truth) == pytest.approx(math.log(2))
    truth[:, -1], log_odds[:, -1] = SUSPECT, torch.tensor([10.0, -10.0])
    assert labelled_loss(log_odds, truth, torch.tensor([0, 0])) < 1e-3
    assert labelled_loss(log_odds, truth, torch.tensor([0, 1])) == pytest.approx(10, abs=0.01)


def test_muon_steps_about_as_far_along_a_weak_direction_as_along_a_strong_one():
    weight = torch.zeros(3, 2, requires_grad=True)
    weight.grad = torch.tensor([[10.0, 0], [0, 0.5], [0, 0]])
    Muon([weight], 1.0, 0.0).step()
    assert weight[0, 0] < 0 and 0.5 < weight[1, 1] / weight[0, 0] < 2
