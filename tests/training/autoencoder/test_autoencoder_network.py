import math

import numpy as np
import pytest
import torch

from flightwatch.inference.bundle import AUTOENCODER_FILE, open_session
from flightwatch.inference.patches import EXTRA_PLANES, PATCHES
from flightwatch_models import DEFAULT_BUNDLE
from flightwatch_training.models.autoencoder import Autoencoder
from flightwatch_training.train.autoencoder.fitting import labelled_loss, reconstruction_loss, suspicion_loss
from flightwatch_training.train.export import load_weights, replace_weights

SHIPPED = (DEFAULT_BUNDLE / AUTOENCODER_FILE).read_bytes()


def inputs(rows):
    generator = torch.Generator().manual_seed(rows)
    features = torch.randn(rows, PATCHES, 3 + EXTRA_PLANES, generator=generator).abs() / 2
    return features, torch.randint(40, (rows,), generator=generator)


def assert_agree(model, network, rows):
    features, identity = inputs(rows)
    outputs = open_session(model).run(None, {"features": features.numpy(), "identity": identity.numpy()})
    for actual, expected in zip(outputs, network.eval()(features, identity), strict=True):
        np.testing.assert_allclose(actual, expected.detach(), atol=1e-4, rtol=0)


@pytest.mark.parametrize("rows", [1, 26, 170])
def test_onnx_and_torch_agree(rows):
    network = Autoencoder()
    load_weights(network, SHIPPED)
    assert_agree(SHIPPED, network, rows)


def test_every_weight_can_be_replaced_in_the_exported_network():
    torch.manual_seed(0)
    network = Autoencoder()
    assert_agree(replace_weights(SHIPPED, network), network, 5)


def test_padding_and_other_windows_of_a_batch_change_nothing():
    network = Autoencoder()
    load_weights(network, SHIPPED)
    features, identity = inputs(8)
    present = torch.tensor([[True, True, True, False], [True] * 4])
    _, batched = network.decode(features, identity, present)
    torch.testing.assert_close(batched[:3], network.decode(features[:3], identity[:3])[1], atol=1e-4, rtol=0)


def test_the_papers_loss_matrix_weighs_the_three_heads():
    network = Autoencoder(denoising=False)
    torch.nn.init.zeros_(network.heads.weight)
    torch.nn.init.zeros_(network.heads.bias)
    features, identity = inputs(2)
    features[:, :, :3] = torch.tensor([1.0, -2.0, 4.0])
    loss, _ = network(features, identity)
    torch.testing.assert_close(loss, torch.full((2, PATCHES), 0.1 * 1 + 0.35 * 2 + 0.55 * 4))


def test_reconstruction_loss_worked_by_hand():
    miss = torch.tensor([[[1.0, -2.0, 3.0], [0.0, 0.0, 1.0], [9.0, 9.0, 9.0]]])
    loss = reconstruction_loss(miss, torch.tensor([0.1, 0.35, 0.55]), known=torch.tensor([[1.0, 1.0, 0.0]]))
    assert loss.item() == pytest.approx((0.1 + 1.4 + 4.95 + 0.55) / 2)


def test_suspicion_loss_worked_by_hand():
    log_odds = torch.tensor([[math.log(3), math.log(1 / 4), 50.0]])
    loss = suspicion_loss(
        log_odds, faulty=torch.tensor([[1.0, 0.0, 0.0]]), known=torch.tensor([[1.0, 1.0, 0.0]])
    )
    assert loss.item() == pytest.approx(-(10 * math.log(3 / 4) + math.log(4 / 5)) / 2)


def test_labelled_loss_worked_by_hand():
    odds = torch.tensor([[[1.0, 7.0], [2.0, 7.0], [99.0, 7.0]]])
    suspect = torch.tensor([[[True, False], [True, False], [False, False]]])
    assert labelled_loss(odds.log(), suspect).item() == pytest.approx(-math.log(3 / 4))
