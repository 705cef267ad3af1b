"""Finds what discrete actions do to the world, in a view that moves with the agent.

Such a view holds no lasting change, since all of it changes when the agent turns. So an effect is a change that
follows an action which leaves the view in place. Its kind is the action, the look of the patch that it changed, and
the parts of the panel that it changed: patches fixed to the screen, such as an inventory or what the agent holds.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, one_hot

from vanta.arrays import Array
from vanta.datasets.episode import Episode
from vanta.vision.patches import cut_patches

VISIBLE = 24  # The least change of one colour of one pixel that is not light or noise.
RECOLOURED = 10  # The same for the mean of a patch, which heavy noise does not reach.
STEPS_PER_ACTION = 2000
MIN_CARRIED_SHARE = 0.08
MAX_PANEL_TURNOVER = 0.15
ALIKE = 0.6
MIN_EVENTS = 3
MIN_SHARE_OF_ACTION = 0.03
MAX_KINDS = 30


@dataclass(frozen=True)
class _Sample:
    """Some steps that took one action."""

    before: Tensor
    after: Tensor
    weight: float  # Steps of the data for each of these.

    @property
    def changed(self) -> Tensor:
        return _changed(self.before, self.after)


class ChangeDetector(nn.Module):
    aim: Tensor  # Actions x patches: how often the action changes that patch of the world, or 0 if by chance alone.
    panel: Tensor  # Actions x patches: 1 for the parts of the panel that the action changes.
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
        likeness = _likeness(look, marks, self.look, self.marks) * (action[:, None] == self.action)
        return one_hot(likeness.argmax(1), self.kinds) * (likeness > ALIKE)

    def effects_of(self, episode: Episode, first: int = 0) -> Array:
        """The same for the steps of a recorded episode."""
        actions = torch.tensor(episode.actions[first:]).long()
        steps = torch.isin(actions, self.action).nonzero()[:, 0]
        effects = torch.zeros(len(actions), self.kinds, dtype=torch.long)
        for batch in steps.split(256):
            frames = (torch.from_numpy(episode.observations[first + later + batch.numpy()]) for later in (0, 1))
            effects[batch] = self(*(cut_patches(own, self.side) for own in frames), actions[batch])
        return effects.numpy()

    def describe(self, before: Tensor, after: Tensor, action: Tensor) -> tuple[Tensor, Tensor]:
        """Unit vectors for the change in the world and in the panel. The last axis of each stands for none."""
        changed = _changed(before, after)
        strength, focus = (self.aim[action] * changed).max(1)
        steps = torch.arange(len(action), device=action.device)
        # The brightest colour of each pixel, less the mean, is the same for a red key and a blue one, by day or night.
        shape = after[steps, focus].float().amax(2) - before[steps, focus].float().amax(2)
        look = normalize(shape - 0.9 * shape.mean(1, keepdim=True)) * (strength > 0)[:, None]
        return _or_none(look), _or_none(normalize(self.panel[action] * changed))


def fit_change_detector(episodes: Sequence[Episode], actions: int, side: int) -> ChangeDetector | None:
    """None unless some actions move the view, and others have effects."""
    samples = _samples(episodes, side)
    moves = {action for action, sample in samples.items() if _moves_the_view(sample)}
    if not moves or moves == set(samples):
        return None
    before, after = (torch.cat([getattr(samples[move], side) for move in moves]) for side in ("before", "after"))
    background = _changed(before, after).float().mean(0)
    # A panel differs between any two moments far more often than between one move and the next.
    on_panel = background <= MAX_PANEL_TURNOVER * _changed(before, before[_shuffled(len(before))]).float().mean(0)
    if on_panel.all():
        return None

    blank = ChangeDetector(actions, len(on_panel), side, 0)
    kinds = []
    for action in sorted(set(samples) - moves):
        sample = samples[action]
        blank.aim[action] = _aim(sample, ~on_panel)
        blank.panel[action] = on_panel & (sample.changed.float().mean(0) > 2 * background)
        look, marks = blank.describe(sample.before, sample.after, torch.full((len(sample.before),), action))
        kinds += [(count * sample.weight, action, *kind) for count, *kind in _cluster(look, marks)]
    if not kinds:
        return None
    _, action_of, looks, panels = zip(*sorted(kinds, key=lambda kind: -kind[0])[:MAX_KINDS], strict=True)
    detector = ChangeDetector(actions, len(on_panel), side, len(looks))
    found = {"action": torch.tensor(action_of), "look": torch.stack(looks), "marks": torch.stack(panels)}
    detector.load_state_dict(blank.state_dict() | found)
    return detector


def _samples(episodes: Sequence[Episode], side: int) -> dict[int, _Sample]:
    actions = np.concatenate([episode.actions for episode in episodes])
    places = [(episode.observations, step) for episode in episodes for step in range(len(episode))]
    samples = {}
    for action, count in zip(*np.unique(actions, return_counts=True), strict=True):
        chosen = np.flatnonzero(actions == action)[_shuffled(count)[:STEPS_PER_ACTION]]
        pairs = torch.from_numpy(np.stack([places[index][0][places[index][1] :][:2] for index in chosen]))
        samples[int(action)] = _Sample(*(cut_patches(frames, side) for frames in pairs.unbind(1)), count / len(chosen))
    return samples


def _moves_the_view(sample: _Sample) -> bool:
    """Whether patches come back in other places."""
    stirred = sample.changed.any(1)
    if stirred.sum() < 2 * MIN_EVENTS**2:
        return False
    old, new = (patches[stirred].float().mean(2).transpose(0, 1) for patches in (sample.before, sample.after))
    old, new = (normalize((colours - colours.mean(1, keepdim=True)).flatten(1)) for colours in (old, new))
    mismatch = 1 - new @ old.T
    best, source = mismatch.min(1)
    # The source must be replaced too. A room behind a door may only happen to look like the one in front.
    carried = best < 0.5 * torch.minimum(mismatch.diagonal(), mismatch.diagonal()[source]) - 0.01
    return bool(carried.float().mean() >= MIN_CARRIED_SHARE)


def _aim(sample: _Sample, world: Tensor) -> Tensor:
    before, after = sample.before.float(), sample.after.float()
    rate = ((after - before).mean(2).abs().amax(2) >= RECOLOURED).float().mean(0) * world
    aimed = rate > max(3 * rate[world].quantile(0.1), 0.4 * rate.max())
    # Of patches that change equally often, the one that held something is the cause, and the others were uncovered.
    contrast = before.amax(3).std(2, correction=0).mean(0)
    return aimed * rate * (1 + 0.1 * contrast / contrast.max().clamp(min=1))


def _cluster(look: Tensor, marks: Tensor) -> list[tuple[int, Tensor, Tensor]]:
    """The size and the centre of each group of like changes, each around the most typical one that is left."""
    left = look[:, -1] * marks[:, -1] == 0
    alike, least = _likeness(look, marks, look, marks) > ALIKE, max(MIN_EVENTS, MIN_SHARE_OF_ACTION * int(left.sum()))
    groups = []
    while True:
        members = alike[((alike & left).sum(1) * left).argmax()] & left
        if members.sum() < least:
            return groups
        groups.append((int(members.sum()), *(normalize(part[members].sum(0), dim=0) for part in (look, marks))))
        left &= ~members


def _changed(before: Tensor, after: Tensor) -> Tensor:
    return (torch.maximum(before, after) - torch.minimum(before, after)).flatten(2).amax(2) >= VISIBLE


def _likeness(look: Tensor, marks: Tensor, other_look: Tensor, other_marks: Tensor) -> Tensor:
    return torch.minimum(look @ other_look.T, marks @ other_marks.T)


def _or_none(vectors: Tensor) -> Tensor:
    return torch.cat([vectors, (vectors.abs().sum(1, keepdim=True) == 0).float()], 1)


def _shuffled(count: int) -> Tensor:
    """The same for every seed, so that all seeds find the same kinds."""
    return torch.randperm(int(count), generator=torch.Generator().manual_seed(0))
