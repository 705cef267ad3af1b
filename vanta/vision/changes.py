"""Sees what a discrete action did to the world, in a view that moves with the agent.

Such a view holds no lasting change, since all of it changes when the agent turns. So an effect is a change that
follows an action which leaves the view in place. Its kind is the action, the look of the patch that it changed, and
its marks on the panel: the patches that are fixed to the screen, such as an inventory or what the agent holds.
"""

from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, one_hot

from vanta.arrays import Array
from vanta.datasets.episode import Episode
from vanta.vision.patches import cut_patches

VISIBLE = 24  # The least change of one colour of one pixel that is not light or noise.
ALIKE = 0.6
BATCH = 256


class ChangeDetector(nn.Module):
    aim: Tensor  # Actions x patches: how surely the action changes that patch of the world, or 0 if by chance alone.
    panel: Tensor  # Actions x patches: 1 for the parts of the panel that the action may change.
    action: Tensor  # This and the next two describe each kind of effect.
    look: Tensor
    marks: Tensor

    def __init__(self, actions: int, patches: int, side: int, kinds: int) -> None:
        super().__init__()
        self.side, self.kinds = side, kinds
        self.register_buffer("aim", torch.zeros(actions, patches))
        self.register_buffer("panel", torch.zeros(actions, patches))
        self.register_buffer("action", torch.zeros(kinds, dtype=torch.long))
        self.register_buffer("look", torch.zeros(kinds, side * side + 1))
        self.register_buffer("marks", torch.zeros(kinds, patches + 1))

    def forward(self, before: Tensor, after: Tensor, action: Tensor) -> Tensor:
        """Steps x kinds, from patches: 1 for the kind of effect that the step had, if it had one."""
        look, marks = self.describe(before, after, action)
        looks_alike, marks_alike = look @ self.look.T, marks @ self.marks.T
        # Marks are surer than looks, which vary with the ground.
        fits = (
            (action[:, None] == self.action)
            & (marks_alike > ALIKE)
            & ((looks_alike > ALIKE) | (self.marks[:, -1] == 0))
        )
        return one_hot((fits * (1 + 2 * marks_alike + looks_alike)).argmax(1), self.kinds) * fits

    def describe(self, before: Tensor, after: Tensor, action: Tensor) -> tuple[Tensor, Tensor]:
        """Unit vectors for the look and the marks of each step. The last axis of each stands for none."""
        changes = changed(before, after)
        strength, focus = (self.aim[action] * changes).max(1)
        steps = torch.arange(len(action), device=action.device)
        # The brightest colour of each pixel, less the mean, is the same for a red key and a blue one, by day or night.
        shape = after[steps, focus].float().amax(2) - before[steps, focus].float().amax(2)
        look = normalize(shape - 0.9 * shape.mean(1, keepdim=True)) * (strength > 0)[:, None]
        return _or_none(look), _or_none(normalize(self.panel[action] * changes))

    def effects_of(self, episode: Episode) -> Array:
        """Steps x kinds, for a recorded episode."""
        effects = torch.zeros(len(episode), self.kinds, dtype=torch.long)
        for steps, *step in patches_around(episode, self.action, self.side):
            effects[steps] = self(*step)
        return effects.numpy()


def patches_around(episode: Episode, wanted: Tensor, side: int) -> Iterator[tuple[Tensor, Tensor, Tensor, Tensor]]:
    """Batches of the steps that take a wanted action, the patches before and after them, and their actions."""
    actions = torch.tensor(episode.actions).long()
    for steps in torch.isin(actions, wanted).nonzero()[:, 0].split(BATCH):
        before, after = (cut_patches(torch.from_numpy(episode.observations[steps.numpy() + i]), side) for i in (0, 1))
        yield steps, before, after, actions[steps]


def changed(before: Tensor, after: Tensor) -> Tensor:
    """Steps x patches."""
    return (torch.maximum(before, after) - torch.minimum(before, after)).flatten(2).amax(2) >= VISIBLE


def _or_none(vectors: Tensor) -> Tensor:
    return torch.cat([vectors, (vectors.abs().sum(1, keepdim=True) == 0).float()], 1)
