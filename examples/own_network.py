"""A network of your own for `koikoi train`: a plain trunk, and one layer that all months share.

koikoi train examples/own_network.toml --out runs/mine
koikoi duel runs/mine:allow_code=true greedy
"""

import torch
from torch import nn

from koikoi_env import OBSERVATION_LAYOUT

PLANES = OBSERVATION_LAYOUT["phase"].start // 48  # The observation starts with planes of 48 cards.
POINTS = 6  # the size of a usual result, so that the last layer's weights can stay small


class CardNet(nn.Module):
    def __init__(self, width: int, per_card: int = 32) -> None:
        super().__init__()
        self.trunk = nn.Sequential(
            nn.LazyLinear(width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
        )
        self.month = nn.Linear(4 * PLANES, per_card)  # A card captures within its month.
        self.months = nn.Parameter(torch.zeros(1, 12, per_card))
        self.context = nn.Linear(width, per_card)
        self.scores = nn.Linear(per_card, 4)
        self.heads = nn.Linear(width, 48 + 2 + 1)  # each card, stop and koi-koi, and the value

    def forward(self, observations: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Logits for the 50 actions, legal or not, and each position's value in points."""
        planes = observations[:, : 48 * PLANES].unflatten(1, (PLANES, 12, 4))
        trunk = self.trunk(observations)
        months = self.month(planes.transpose(1, 2).flatten(2)) + self.months
        cards = self.scores((months + self.context(trunk)[:, None]).relu()).flatten(1)
        heads = self.heads(trunk)
        return heads[:, :50] + nn.functional.pad(cards, (0, 2)), POINTS * heads[:, 50]
