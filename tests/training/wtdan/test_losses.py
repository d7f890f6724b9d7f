"""Expected values are worked from the paper's equations with `math` alone."""

import math
from itertools import product

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from flightwatch_training.models import wtdan_losses as losses
from flightwatch_training.models.wtdan import HIDDEN, WIDTH, Layers
from flightwatch_training.train.wtdan.objective import Adaptation, Terms

NOTHING = {"adversary": 0, "mmd": 0, "entropy": 0}


def logit(*probabilities):
    return torch.tensor([math.log(p / (1 - p)) for p in probabilities])


def test_ramp():
    assert [losses.ramp(p) for p in (0, 0.1, 1)] == pytest.approx([0, 0.462117, 0.999909], abs=1e-6)


def test_reversal_keeps_values_and_turns_the_gradient():
    values = torch.tensor([1.0, -2.0], requires_grad=True)
    passed = losses.reverse_gradient(values, 0.25)
    passed.square().sum().backward()
    assert passed.tolist() == [1, -2]
    assert values.grad.tolist() == [-0.5, 1.0]


def test_entropy():
    logits = torch.tensor([[0.5, 0.25, 0.25], [1 / 3, 1 / 3, 1 / 3]]).log()
    assert losses.entropy(logits).item() == pytest.approx((1.5 * math.log(2) + math.log(3)) / 2)


def test_imbalance():
    logits = torch.tensor([[0.9, 0.1], [0.6, 0.4]]).log()
    assert losses.imbalance(logits).item() == pytest.approx(0.75 * math.log(1.5) + 0.25 * math.log(0.5))
    assert losses.imbalance(50 * torch.eye(5)).item() == pytest.approx(0, abs=1e-6)


def test_target_like_sources_weigh_most():
    weights = losses.source_weights(logit(1 / 2, 1 / 4, 1 / 16).requires_grad_())
    assert weights.tolist() == pytest.approx([0, 0.75, 2.25])  # 1, 2 and 4 times log 2
    assert not weights.requires_grad
    assert losses.source_weights(logit(0.3, 0.3)).tolist() == [1, 1]


def test_domain_loss():
    source, target = logit(0.8, 0.5), logit(0.1)
    plain = -(math.log(0.8) + math.log(0.5)) / 2 - math.log(0.9)
    weighted = -0.25 * math.log(0.8) / 2 - math.log(0.5) / 2 - math.log(0.9)
    assert losses.domain_loss(source, target).item() == pytest.approx(plain)
    assert losses.domain_loss(source, target, torch.tensor([0.25, 1])).item() == pytest.approx(weighted)


def test_mmd_of_two_points():
    mmd = losses.MultiKernelMmd((0.5, 2.0))(torch.tensor([[0.0, 0]]), torch.tensor([[3.0, 4]]))
    assert mmd.item() == pytest.approx(2 - math.exp(-2) - math.exp(-0.5))


POINTS = st.lists(st.tuples(st.integers(-9, 9), st.integers(-9, 9)), min_size=2, max_size=5, unique=True)


@given(POINTS, POINTS)
def test_mmd_is_the_double_sum(source, target):
    both = source + target
    typical = sum(math.dist(x, y) ** 2 for x, y in product(both, both)) / (len(both) * (len(both) - 1))

    def mean_kernel(xs, ys):
        scaled = [math.dist(x, y) ** 2 / typical for x, y in product(xs, ys)]
        return sum(0.25 * math.exp(-d) + 0.75 * math.exp(-d / 3) for d in scaled) / len(scaled)

    mmd = losses.MultiKernelMmd((1.0, 3.0))
    mmd.kernel_logits.data = torch.tensor([1.0, 3.0]).log()
    expected = mean_kernel(source, source) + mean_kernel(target, target) - 2 * mean_kernel(source, target)
    got = mmd(torch.tensor(source).float(), torch.tensor(target).float())
    assert got.item() == pytest.approx(expected, abs=1e-5)


def test_descent_makes_kernel_weights_raise_the_mmd():
    mmd = losses.MultiKernelMmd()
    sides = torch.zeros(1, 2), torch.ones(1, 2)
    before = mmd(*sides)
    before.backward()
    torch.optim.SGD(mmd.parameters(), lr=1).step()
    assert mmd(*sides) > before


def test_objective_adds_its_terms_with_the_papers_factors():
    source = Layers(torch.zeros(1, WIDTH), torch.zeros(1, HIDDEN), torch.zeros(1, 5))
    target = Layers(torch.ones(1, WIDTH), torch.ones(1, HIDDEN), torch.zeros(1, 5))
    objective = Adaptation(Terms())
    for parameter in objective.discriminator.parameters():
        parameter.data.zero_()  # D = 1/2
    one_layer = 2 - 2 * sum(math.exp(-1 / c) for c in (0.25, 0.5, 1, 2, 4)) / 5
    expected = math.log(5) + 1.2 * 2 * math.log(2) + 0.75 * 0.462117 * 2 * one_layer
    assert objective(source, target, 0.1).item() == pytest.approx(expected, abs=1e-5)


def test_descent_helps_the_discriminator_and_turns_the_features_against_it():
    torch.manual_seed(0)
    objective = Adaptation(Terms(**{**NOTHING, "adversary": 1}, weigh_sources=False))
    features = torch.randn(2, 8, WIDTH, requires_grad=True)

    def loss():
        return objective(*(Layers(side, side, torch.zeros(8, 5)) for side in features), 1.0)

    before = loss()
    before.backward()
    torch.optim.SGD([features], lr=0.5).step()
    confused = loss()
    torch.optim.SGD(objective.parameters(), lr=0.01).step()
    assert before < confused
    assert loss() < confused
