"""The high level as an actor that PPO can train, with a new critic."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn.functional import one_hot

from vanta.networks import frozen_copy, mlp
from vanta.policies.hierarchy import FAILURE_COST
from vanta.policies.high_level import TEMPERATURE, WIDTH, HighLevel

KEPT_AT_FIRST = 0.7  # How likely the favourite skill is at first, on average, where there is a choice.
NEVER = -1e9  # An infinite logit would make the entropy undefined.
Situations = Mapping[str, Tensor]  # A batch of `SkillEnv`'s observations.


class Chooser(nn.Module):
    """Its logits are the high level's own ranking times `sharpness`, so the two have the same favourite skill."""

    def __init__(self, high: HighLevel, draws: bool, samples: Situations) -> None:
        """`draws` says that the high level draws its skill, and does not take the best."""
        super().__init__()
        self.ranking = _Ranking(frozen_copy(high), draws)
        self.sharpness = _exploring_sharpness(self.ranking(samples), most=1.0 if draws else 1000.0)
        self.changes = nn.ParameterList(torch.zeros_like(weights) for weights in high.q.parameters())
        self.values = mlp(self._for_critic(samples).shape[1], WIDTH, 1)
        # Until a reward is found there is then no advantage, and the entropy bonus alone widens the search.
        for weights in self.values[-1].parameters():
            nn.init.zeros_(weights)

    def q_weights(self) -> dict[str, Tensor]:
        # The division lets an update move the logits equally far, whatever the scale of the offline values.
        gain = self.sharpness / (TEMPERATURE if self.ranking.draws else 1)
        offline = zip(self.ranking.high.q.named_parameters(), self.changes, strict=True)
        return {name: weights + change / gain for (name, weights), change in offline}

    def embed(self, situations: Situations) -> Situations:
        return situations

    def choices(self, situations: Situations) -> Tensor:
        tuned = {f"high.q.{name}": weights for name, weights in self.q_weights().items()}
        ranking: Tensor = functional_call(self.ranking, tuned, (situations,))
        return (self.sharpness * ranking).clamp(min=NEVER)

    def critic(self, situations: Situations) -> Tensor:
        values: Tensor = self.values(self._for_critic(situations))
        return values

    def _for_critic(self, situations: Situations) -> Tensor:
        high = self.ranking.high
        previous = one_hot(situations["previous"][:, 0].long(), high.skills + 1)
        state = high.state(situations["features"], situations["levels"])
        return torch.cat([state, previous, situations["action_mask"], (situations["steps"] / 100).log1p()], 1)


class _Ranking(nn.Module):
    def __init__(self, high: HighLevel, draws: bool) -> None:
        super().__init__()
        self.high, self.draws = high, draws

    def forward(self, situations: Situations) -> Tensor:
        features, levels = situations["features"], situations["levels"]
        if self.draws:
            preferences = self.high.preferences(features, levels, situations["previous"][:, 0].long())
            return preferences - FAILURE_COST * situations["failures"]
        q: Tensor = self.high.q(self.high.state(features, levels))
        return q.masked_fill(situations["action_mask"] == 0, -torch.inf)


def _exploring_sharpness(ranking: Tensor, most: float) -> float:
    contested = ranking[ranking.isfinite().sum(1) > 1]
    if not len(contested):
        return 1.0
    candidates = most * torch.logspace(-5, 0, 100)
    kept = (candidates[:, None, None] * contested).softmax(2).amax(2).mean(1)
    return float(candidates[(kept - KEPT_AT_FIRST).abs().argmin()])
