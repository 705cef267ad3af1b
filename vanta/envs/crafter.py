from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from crafter import constants

from vanta.arrays import Array, Picture
from vanta.datasets.episode import Episode
from vanta.envs.base import Environment, Player, Quality, label_by_next_event
from vanta.envs.crafter_camera import close_ups
from vanta.envs.crafter_game import CrafterEnv
from vanta.envs.crafter_player import Habits, ScriptedPlayer
from vanta.envs.crafter_skills import SKILLS
from vanta.skills.vocabulary import plain_name

ACHIEVEMENTS = tuple(map(plain_name, constants.achievements))  # The columns of `Episode.truth`.
ZOOM = 4


class Crafter(Environment):
    """The official game, from pixels, with its official score."""

    skills = SKILLS
    boundary_tolerance = 2
    frames_per_second = 5

    def make(self, held_out: bool) -> CrafterEnv:
        return CrafterEnv()  # Each seed has a world of its own, so none need be put aside.

    def frame(self, observation: Array) -> Picture:
        return observation.repeat(ZOOM, axis=0).repeat(ZOOM, axis=1)

    def pictures(self, observations: Array, start: int, stop: int) -> list[Picture]:
        return close_ups(observations[stop - 1], observations[stop])

    def score(self, episode: Episode) -> float:
        return float(len(self.achievements(episode)))

    def achievements(self, episode: Episode) -> list[str]:
        return sorted({name for _, name in _events(episode)})

    def overall(self, scores: Sequence[float], achievements: Sequence[Sequence[str]]) -> dict[str, Any]:
        rates = {name: 100 * sum(name in own for own in achievements) / len(achievements) for name in ACHIEVEMENTS}
        return {"score": float(np.expm1(np.log1p(list(rates.values())).mean())), "success_rates": rates}

    def reference_labels(self, episode: Episode) -> list[str] | None:
        return label_by_next_event(_events(episode), len(episode))

    def player(self, env: gym.Env[Any, Any], quality: Quality, rng: np.random.Generator) -> Player:
        game: Any = env.unwrapped
        return ScriptedPlayer(game.on_screen, Habits() if quality == "complete" else Habits.of_a_learner(rng), rng)


def _events(episode: Episode) -> list[tuple[int, str]]:
    """Each rise of an achievement's counter, by the first observation that follows it."""
    if episode.truth is None:
        return []
    return [(step + 1, ACHIEVEMENTS[column]) for step, column in np.argwhere(episode.truth).tolist()]
