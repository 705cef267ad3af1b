"""Finds the kinds of effect that a `ChangeDetector` is to see. No seed changes them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from vanta.datasets.episode import Episode
from vanta.vision.changes import ALIKE, ChangeDetector, changed, patches_around
from vanta.vision.patches import cut_patches

STEPS_PER_ACTION = 1000
RECOLOURED = 10  # The least change of a patch's mean colour that heavy noise does not reach.
MIN_MOVES, MIN_CARRIED_SHARE = 20, 0.08
MAX_PANEL_TURNOVER = 0.15
MIN_EVENTS = 5
MIN_SHARE_OF_MARKS = 0.1
CLUSTER_SAMPLE = 1000
MAX_KINDS = 30


@dataclass(frozen=True)
class _Sample:
    """The patches before and after some steps."""

    before: Tensor
    after: Tensor

    @classmethod
    def joined(cls, samples: Sequence["_Sample"]) -> "_Sample":
        return cls(torch.cat([own.before for own in samples]), torch.cat([own.after for own in samples]))

    @property
    def rate(self) -> Tensor:
        return changed(self.before, self.after).float().mean(0)


def fit_change_detector(
    some: Sequence[Episode], every: Iterable[Episode], actions: int, side: int
) -> ChangeDetector | None:
    """None unless some actions move the view and others have effects.

    `some` episodes show where to look. `every` one is then read once, so that rare kinds are found too.
    """
    samples = _samples(some, side)
    still = {action: sample for action, sample in samples.items() if not _moves_the_view(sample)}
    if not 0 < len(still) < len(samples):
        return None
    moving = _Sample.joined([sample for action, sample in samples.items() if action not in still])
    background, at_random = moving.rate, _Sample(moving.before, moving.before[_shuffled(len(moving.before))]).rate
    # A panel differs between any two moments far more often than between one move and the next.
    on_panel = background <= MAX_PANEL_TURNOVER * at_random
    if on_panel.all():
        return None
    blank = ChangeDetector(actions, len(on_panel), side, 0)
    for action, sample in still.items():
        blank.aim[action], blank.panel[action] = _aim(sample, ~on_panel), on_panel & (sample.rate >= 2 * background)

    kinds = sorted(_kinds(blank, still, every), key=lambda kind: -kind[0])[:MAX_KINDS]
    if not kinds:
        return None
    _, action_of, looks, marks = zip(*kinds, strict=True)
    detector = ChangeDetector(actions, len(on_panel), side, len(kinds))
    found = {"action": torch.tensor(action_of), "look": torch.stack(looks), "marks": torch.stack(marks)}
    detector.load_state_dict(blank.state_dict() | found)
    return detector


def _samples(episodes: Sequence[Episode], side: int) -> dict[int, _Sample]:
    actions = np.concatenate([episode.actions for episode in episodes])
    places = [episode.observations[step : step + 2] for episode in episodes for step in range(len(episode))]
    samples = {}
    for action, count in zip(*np.unique(actions, return_counts=True), strict=True):
        chosen = np.flatnonzero(actions == action)[_shuffled(count)[:STEPS_PER_ACTION].numpy()]
        pairs = torch.from_numpy(np.stack([places[index] for index in chosen]))
        samples[int(action)] = _Sample(*(cut_patches(frames, side) for frames in pairs.unbind(1)))
    return samples


def _moves_the_view(sample: _Sample) -> bool:
    """Whether patches come back in other places."""
    stirred = changed(sample.before, sample.after).any(1)
    if stirred.sum() < MIN_MOVES:
        return False
    old, new = (_colours(patches[stirred]).transpose(0, 1) for patches in (sample.before, sample.after))
    old, new = (normalize((colours - colours.mean(1, keepdim=True)).flatten(1)) for colours in (old, new))
    mismatch = 1 - new @ old.T
    best, source = mismatch.min(1)
    # The source must be replaced too. A room behind a door may only happen to look like the one in front.
    carried = best < 0.5 * torch.minimum(mismatch.diagonal(), mismatch.diagonal()[source]) - 0.01
    return bool(carried.float().mean() >= MIN_CARRIED_SHARE)


def _aim(sample: _Sample, world: Tensor) -> Tensor:
    rate = ((_colours(sample.after) - _colours(sample.before)).abs().amax(2) >= RECOLOURED).float().mean(0) * world
    aimed = rate > torch.maximum(3 * rate[world].quantile(0.1), 0.25 * rate.max())
    # Of patches that change equally often, the one that held something is the cause, and the others were uncovered.
    contrast = sample.before[:100].amax(3).float().std(2, correction=0).mean(0)
    return aimed * rate * (1 + 0.1 * contrast / contrast.max().clamp(min=1))


def _kinds(
    blank: ChangeDetector, still: dict[int, _Sample], episodes: Iterable[Episode]
) -> Iterator[tuple[int, int, Tensor, Tensor]]:
    """The count, action, look and marks of each change that follows its action more often than the other actions."""
    taken, found = torch.zeros(len(blank.aim)), []
    for episode in episodes:
        for _, before, after, action in patches_around(episode, torch.tensor(list(still)), blank.side):
            look, marks = blank.describe(before, after, action)
            happened = look[:, -1] * marks[:, -1] == 0
            found.append((action[happened], look[happened], marks[happened]))
            taken += torch.bincount(action, minlength=len(taken))
    actions, looks, all_marks = map(torch.cat, zip(*found, strict=True))
    for action in actions.unique().tolist():
        others = [
            blank.describe(other.before[:300], other.after[:300], torch.full((len(other.before[:300]),), action))
            for key, other in still.items()
            if key != action
        ]
        for count, look, marks in _cluster(looks[actions == action], all_marks[actions == action]):
            matches = [(own_look @ look > ALIKE) & (own_marks @ marks > 0.99) for own_look, own_marks in others]
            by_chance = float(taken[action] * torch.cat(matches).float().mean()) if matches else 0.0
            # Without marks a kind rests on its look alone, which a passing creature can give it.
            if count >= 2 * by_chance + (
                MIN_EVENTS if marks[-1] == 0 else max(MIN_EVENTS, 0.005 * float(taken[action]))
            ):
                yield count, action, look, marks


def _cluster(looks: Tensor, marks: Tensor) -> Iterator[tuple[int, Tensor, Tensor]]:
    """Groups with the same marks and like looks, each around the most typical look that is left."""
    distinct, group_of, sizes = marks.unique(dim=0, return_inverse=True, return_counts=True)
    for group, own_marks in enumerate(distinct):
        # Marks that only join those of commoner groups are two things that happened at once.
        parts = distinct[(sizes > sizes[group]) & ((distinct > 0) <= (own_marks > 0)).all(1)]
        # At random, since a stride would miss one of two effects that take turns.
        own = looks[group_of == group][_shuffled(int(sizes[group]))[:CLUSTER_SAMPLE]]
        # The same marks without a look are the same effect, on a patch that was not watched.
        has_look = own[:, -1] == 0
        own = own[has_look == (has_look.float().mean() >= 0.5)]
        alike, left = own @ own.T > ALIKE, torch.full((len(own),), not len(parts))
        while left.any():
            members = alike[((alike & left).sum(1) * left).argmax()] & left
            share = float(members.float().mean())
            if share < MIN_SHARE_OF_MARKS:
                break
            yield round(share * int(sizes[group])), normalize(own[members].sum(0), dim=0), own_marks
            left &= ~members


def _colours(patches: Tensor) -> Tensor:
    return torch.cat([batch.float().mean(2) for batch in patches.split(256)])


def _shuffled(count: int) -> Tensor:
    return torch.randperm(int(count), generator=torch.Generator().manual_seed(0))
