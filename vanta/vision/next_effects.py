"""Gives each step of a pixel episode the kind of effect that comes next."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vanta.arrays import Array, unit
from vanta.datasets.episode import Episode

SAME_ENDING = 0.9
SAME_ACTION = 0.9  # Gives two kinds of one action a cosine of 0.45: apart, unless a sure VLM names them alike.
NONE = -1


@dataclass(frozen=True)
class Kinds:
    actions: tuple[int, ...]  # The action behind each kind that a detector sees.
    ending: int | None  # The action that ends episodes with no other effect, if it is always the same one.

    def upcoming(self, effects: Array, episode: Episode) -> Array:
        """One kind a step, or `NONE`, from steps x kinds that mark each step's own effect."""
        own = np.where(effects.any(axis=1), effects.argmax(axis=1), NONE)
        if own[-1] == NONE and episode.terminated and episode.actions[-1] == self.ending:
            own[-1] = len(self.actions)
        times = np.flatnonzero(own != NONE)
        kinds: Array = np.r_[own[times], NONE][np.searchsorted(times, np.arange(len(own)))]
        return kinds

    def directions(self) -> Array:
        """A unit vector for each kind and for the ending, and last a zero one, which `NONE` picks."""
        _, action = np.unique([*self.actions, NONE], return_inverse=True)
        vectors = unit(np.hstack([np.eye(len(action)), SAME_ACTION * np.eye(action.max() + 1)[action]]))
        return np.vstack([vectors, 0 * vectors[:1]]).astype(np.float32)


def find_ending(episodes: Sequence[Episode], effects: Sequence[Array]) -> int | None:
    """Stepping onto a goal is an effect. Dying, which follows any action, is none."""
    last = [
        int(episode.actions[-1])
        for episode, own in zip(episodes, effects, strict=True)
        if episode.terminated and not own[-1].any()
    ]
    counts = np.bincount(last, minlength=1)
    return int(counts.argmax()) if last and counts.max() >= SAME_ENDING * len(last) else None
