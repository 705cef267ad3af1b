from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np

from vanta.datasets.episode import Episode
from vanta.datasets.keys import is_image
from vanta.errors import UserError

PICTURES = "uint8 pictures (height, width, channels) of at least 32 pixels a side"


@dataclass(frozen=True)
class Spaces:
    """The form of observations and actions, as plain values that a stored policy can carry."""

    observation_shape: tuple[int, ...]
    categories: tuple[int, ...]  # For a symbolic grid, the number of codes in each layer; else empty.
    action_size: int
    discrete: bool

    @property
    def pixels(self) -> bool:
        return not self.categories and len(self.observation_shape) == 3

    @classmethod
    def of(cls, env: gym.Env[Any, Any]) -> "Spaces":
        seen, done = env.observation_space, env.action_space
        categories: tuple[int, ...] = ()
        if isinstance(seen, gym.spaces.MultiDiscrete):
            categories = tuple(seen.nvec.reshape(-1, seen.shape[-1]).max(axis=0).tolist())
        elif not isinstance(seen, gym.spaces.Box) or not _is_readable(seen.shape, seen.dtype):
            raise UserError(f"Observations must be a flat Box, {PICTURES} or a MultiDiscrete grid, not {seen}.")
        if isinstance(done, gym.spaces.Discrete) and done.start == 0:
            return cls(seen.shape, categories, int(done.n), discrete=True)
        if isinstance(done, gym.spaces.Box) and len(done.shape) == 1:
            return cls(seen.shape, categories, done.shape[0], discrete=False)
        raise UserError(f"Actions must be a flat Box or Discrete from 0, not {done}.")

    @classmethod
    def guess(cls, episodes: list[Episode]) -> "Spaces":
        """The spaces of a dataset that comes without an environment."""
        first = episodes[0]
        shape, kind = first.observations.shape[1:], first.observations.dtype
        if not _is_readable(shape, kind):
            raise UserError(
                f"The dataset's observations have shape {shape} and type {kind}. "
                f"Without --env, they must be flat vectors or {PICTURES}."
            )
        if first.actions.ndim == 1:
            size = max(int(episode.actions.max()) for episode in episodes) + 1
            return cls(first.observations.shape[1:], (), size, discrete=True)
        return cls(first.observations.shape[1:], (), first.actions.shape[1], discrete=False)

    def misfit(self, episode: Episode) -> str | None:
        """Why the episode cannot come from these spaces, if it cannot."""
        observations, actions = episode.observations, episode.actions
        if observations.shape[1:] != self.observation_shape:
            return f"its observations have shape {observations.shape[1:]}, not {self.observation_shape}"
        if self.pixels and observations.dtype != np.uint8:
            return f"its pictures have type {observations.dtype}, not uint8"
        if self.categories and not ((observations >= 0) & (observations < self.categories)).all():
            return f"its observations are not codes below {self.categories}"
        if self.discrete and (actions.ndim != 1 or not np.isin(actions, range(self.action_size)).all()):
            return f"its actions are not whole numbers from 0 to {self.action_size - 1}"
        if not self.discrete and actions.shape[1:] != (self.action_size,):
            return f"its actions have shape {actions.shape[1:]}, not {(self.action_size,)}"
        return None


def _is_readable(shape: tuple[int, ...], kind: object) -> bool:
    return len(shape) == 1 or (len(shape) == 3 and is_image(shape[:2]) and shape[2] <= 4 and kind == np.uint8)
