from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import gymnasium as gym
import numpy as np

from vanta.arrays import Array, Picture
from vanta.datasets.episode import Episode
from vanta.errors import UserError
from vanta.skills.vocabulary import Skill

Quality = Literal["complete", "mixed"]
Player = Callable[[Array], Any]
TRUTH = "truth"  # The key in a step's `info` whose value goes into `Episode.truth`.


@dataclass(frozen=True)
class VelocityControl:
    """Declares that an action moves the observed `joints` towards `position + reach * action`."""

    joints: tuple[int, ...]
    reach: float


class Environment(ABC):
    """Everything that the pipeline knows about one task. Only `make` and `frame` are required."""

    skills: tuple[Skill, ...] = ()
    velocity_control: VelocityControl | None = None
    boundary_tolerance = 10
    frames_per_second = 12.5

    @abstractmethod
    def make(self, held_out: bool) -> gym.Env[Any, Any]:
        """A Gymnasium env with a time limit. `held_out` is true for evaluation, false for collection."""

    @abstractmethod
    def frame(self, observation: Array) -> Picture:
        """The whole scene."""

    def pictures(self, observations: Array, start: int, stop: int) -> list[Picture]:
        """What the VLM sees of the segment `start:stop`, given its whole episode's observations."""
        return [self.frame(observations[start]), self.frame(observations[stop])]

    def score(self, episode: Episode) -> float:
        """The score of one evaluation episode."""
        return float(episode.rewards.sum())

    def achievements(self, episode: Episode) -> list[str]:
        """What one episode achieved, where the overall score depends on that."""
        return []

    def overall(self, scores: Sequence[float], achievements: Sequence[Sequence[str]]) -> dict[str, Any]:
        """The `score` of many episodes, and any figures that explain it."""
        return {"score": float(np.mean(scores))}

    def instructed(self, skills: Sequence[str]) -> "Environment":
        """The environment that scores an agent which was told to run these skills."""
        return self

    def reference_labels(self, episode: Episode) -> list[str] | None:
        """The true skill of each step, for grading. Discovery never sees it."""
        return None

    def convert_rewards(self, episodes: Sequence[Episode]) -> list[Array]:
        """The dataset's rewards, in the form that the Gymnasium env pays them."""
        return [episode.rewards for episode in episodes]

    def recompute_rewards(self, episode: Episode) -> Array:
        """The rewards that this environment would have paid for a recorded episode."""
        raise UserError(f"{type(self).__name__} cannot recompute rewards. Leave rewards.from_env off.")

    def player(self, env: gym.Env[Any, Any], quality: Quality, rng: np.random.Generator) -> Player:
        """A demonstrator for the episode that `env` has just been reset to."""
        raise UserError(f"{type(self).__name__} has no player to collect with. Use a recorded dataset.")


def label_by_next_event(events: Sequence[tuple[int, str]], steps: int) -> list[str] | None:
    """Name each step after the next `(observation index, name)` event; the last steps keep the last name."""
    if not events:
        return None
    times, names = zip(*sorted(events), strict=True)
    upcoming = np.minimum(np.searchsorted(times, np.arange(steps), side="right"), len(names) - 1)
    return [names[index] for index in upcoming]
