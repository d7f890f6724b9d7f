"""What joint training adds to the source's cross-entropy (the paper's Eq. 19)."""

from dataclasses import dataclass

from torch import Tensor, nn

from flightwatch_training.models import wtdan_losses as losses
from flightwatch_training.models.wtdan import Layers, new_discriminator


@dataclass(frozen=True)
class Terms:
    """How much each term counts. The defaults are the paper's, and 0 leaves a term out."""

    adversary: float = 1.2
    mmd: float = 0.75
    entropy: float = 1.0
    balance: float = 0.0
    weigh_sources: bool = True


class Adaptation(nn.Module):
    """Holds the parts that only training needs: the discriminator and the kernel weights."""

    def __init__(self, terms: Terms) -> None:
        super().__init__()
        self.terms = terms
        self.discriminator = new_discriminator()
        self.feature_mmd = losses.MultiKernelMmd()
        self.hidden_mmd = losses.MultiKernelMmd()

    def forward(self, source: Layers, target: Layers, progress: float) -> Tensor:
        terms, strength = self.terms, losses.ramp(progress)
        loss = terms.entropy * losses.entropy(target.logits)
        if terms.balance:
            loss += terms.balance * losses.imbalance(target.logits)
        if terms.mmd:
            mmd = self.feature_mmd(source.features, target.features)
            loss += terms.mmd * strength * (mmd + self.hidden_mmd(source.hidden, target.hidden))
        if terms.adversary:
            of_source, of_target = (
                self.discriminator(losses.reverse_gradient(side.features, strength))
                for side in (source, target)
            )
            weights = losses.source_weights(of_source) if terms.weigh_sources else 1.0
            loss += terms.adversary * losses.domain_loss(of_source, of_target, weights)
        return loss
