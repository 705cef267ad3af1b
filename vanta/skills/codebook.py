"""The vector-quantised model of skills: an encoder, a codebook and an action decoder."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize, one_hot

from vanta.arrays import Array
from vanta.datasets.steps import Steps
from vanta.datasets.tensors import StepTensors
from vanta.networks import mlp
from vanta.skills.segments import UNASSIGNED
from vanta.training import Losses, Monitor, fit

DIMENSIONS = 16
WIDTH = 128
BATCH = 128
KEEP = 0.99  # λ, the share of a code's moving average that an update keeps...
KEEP_AFTER_ROUND = 0.3  # ...and just after a round of answers.
DEAD_SHARE = 0.002
HINDSIGHT_GAIN = 5.0


def vq_losses(
    predicted: Tensor,
    action: Tensor,
    embedding: Tensor,
    next_embedding: Tensor,
    code: Tensor,
    target: Tensor,
    commitment: float,
    smoothness: float,
) -> Losses:
    """The paper's five terms: |a - â|² + β|h - sg(z)|² + |z - sg(h)|² + |z - e|² + γ|h(t+1) - h(t)|₁."""
    continuous = action.is_floating_point()
    return {
        "action": _squared(predicted - action) if continuous else cross_entropy(predicted, action),
        "commitment": commitment * _squared(embedding - code.detach()),
        "codebook": _squared(code - embedding.detach()),
        "guidance": _squared(code - target),
        "smoothness": smoothness * (next_embedding - embedding).abs().sum(1).mean(),
    }


def _squared(difference: Tensor) -> Tensor:
    return difference.square().sum(1).mean()


class Codebook(nn.Module):
    """Gives every step a code. Steps that are assigned one train on it; the others take the nearest."""

    target: Tensor  # e: for each code, the moving average of the embeddings assigned to it.
    active: Tensor

    def __init__(self, data: StepTensors, hindsight: Array | None, capacity: int, commitment: float) -> None:
        super().__init__()
        self.data, self.commitment = data, commitment
        steps = torch.arange(len(data.steps))
        self.following = data.tensor(data.steps.ahead(steps.numpy(), 1))
        self.hindsight = torch.zeros(len(steps), 0, device=data.device) if hindsight is None else data.tensor(hindsight)
        self.encoder = mlp(data.encoder.size + self.hindsight.shape[1], WIDTH, DIMENSIONS)
        self.decoder = mlp(data.encoder.size + DIMENSIONS, WIDTH, data.spaces.action_size)
        self.codes = nn.Parameter(normalize(nn.init.orthogonal_(torch.empty(capacity, DIMENSIONS))))
        self.register_buffer("target", self.codes.detach().clone())
        self.register_buffer("active", torch.zeros(capacity, dtype=torch.bool))
        self.to(data.device)

    def embed(self, steps: Tensor) -> Tensor:
        return self._embed(self.data.features[self.data.row[steps]], self.hindsight[steps])

    @torch.no_grad()
    def labels_of(self, steps: Steps, hindsight: Array) -> Array:
        """The codes of episodes that it was not trained on."""
        features = self.data.encoder(self.data.tensor(steps.observations[steps.row]))
        return (
            self.nearest(self._embed(features, self.data.tensor(hindsight[:, : self.hindsight.shape[1]]))).cpu().numpy()
        )

    def _embed(self, features: Tensor, hindsight: Tensor) -> Tensor:
        inputs = torch.cat([features, HINDSIGHT_GAIN * hindsight], 1)
        # On the unit sphere the encoder cannot satisfy the other terms by shrinking.
        return normalize(self.encoder(inputs))

    def nearest(self, embedding: Tensor) -> Tensor:
        return torch.cdist(embedding, self.codes.detach()).masked_fill(~self.active, torch.inf).argmin(1)

    def labels(self) -> Array:
        return self.nearest(self._embed_all()).cpu().numpy()

    def train_on(self, assigned: Array, updates: int, smoothness: float, monitor: Monitor) -> None:
        data, assignment = self.data, self.data.tensor(assigned)
        known = torch.nonzero(assignment != UNASSIGNED)[:, 0]

        def losses() -> Losses:
            batch = data.draw(BATCH)
            if len(known):  # A few answers would be lost among the unassigned steps.
                batch[: BATCH // 2] = known[data.draw(BATCH // 2, len(known))]
            embedding, next_embedding = self.embed(torch.cat([batch, self.following[batch]])).chunk(2)
            given = assignment[batch]
            chosen = torch.where(given == UNASSIGNED, self.nearest(embedding.detach()), given)
            code = self.codes[chosen]
            self._move_targets(embedding.detach(), given, KEEP)
            target = torch.where(given[:, None] == UNASSIGNED, code.detach(), self.target[chosen])
            straight_through = embedding + (code - embedding).detach()
            predicted = self.decoder(torch.cat([data.features[data.row[batch]], straight_through], 1))
            return vq_losses(
                predicted, data.actions[batch], embedding, next_embedding, code, target, self.commitment, smoothness
            )

        fit("codebook", self.parameters(), losses, updates, 3e-3, monitor)

    @torch.no_grad()
    def follow_answers(self, assigned: Array) -> None:
        """Move each code towards the steps that a round of answers assigned to it."""
        assignment = self.data.tensor(assigned)
        used = torch.zeros_like(self.active)
        used[assignment[assignment != UNASSIGNED]] = True
        self.target[:] = self.codes
        # A code that was out of use has no position worth keeping.
        self._move_targets(self._embed_all(), assignment, (KEEP_AFTER_ROUND * self.active)[:, None])
        self.codes[:] = self.target
        self.active |= used

    @torch.no_grad()
    def revive_dead_codes(self) -> int:
        """Move each active code that the dataset hardly uses to a step that is far from its own code."""
        embedding = self._embed_all()
        nearest = self.nearest(embedding)
        usage = torch.bincount(nearest, minlength=len(self.codes)) / len(nearest)
        dead = self.active & (usage < DEAD_SHARE)
        count = int(dead.sum())
        if count:
            distance = (embedding - self.codes[nearest]).square().sum(1).cumsum(0)
            picks = torch.searchsorted(distance, distance[-1] * torch.rand(count, device=distance.device))
            self.codes[dead] = self.target[dead] = embedding[picks]
        return count

    @torch.no_grad()
    def _embed_all(self) -> Tensor:
        batches = torch.arange(len(self.data.steps), device=self.data.device).split(8192)
        return torch.cat([self.embed(batch) for batch in batches])

    def _move_targets(self, embedding: Tensor, assignment: Tensor, keep: Tensor | float) -> None:
        members = one_hot(assignment + 1, len(self.codes) + 1)[:, 1:].float().T
        counts = members.sum(1, keepdim=True)
        self.target += (counts > 0) * (1 - keep) * (members @ embedding / counts.clamp(min=1) - self.target)
