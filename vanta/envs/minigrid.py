from difflib import get_close_matches
from typing import Any

import gymnasium as gym
import numpy as np
from minigrid.core.actions import Actions
from minigrid.core.constants import IDX_TO_OBJECT, STATE_TO_IDX

from vanta.arrays import Array, Picture
from vanta.datasets.episode import Episode
from vanta.envs import minigrid_camera
from vanta.envs.base import Environment, Player, Quality, label_by_next_event
from vanta.envs.minigrid_planner import Planner
from vanta.envs.minigrid_skills import SKILLS
from vanta.envs.minigrid_view import AgentCentredGrid, PartialPixels
from vanta.errors import UserError

EVENTS = {
    (Actions.pickup, "key"): "pick-up-key",
    (Actions.pickup, "ball"): "pick-up-ball",
    (Actions.toggle, "door"): "open-door",
    (Actions.toggle, "box"): "open-box",
    (Actions.drop, "empty"): "put-down",
    (Actions.forward, "goal"): "reach-goal",
}
MIXED_SLIP = 0.3
MIXED_QUITTERS = 0.68
FRAME_ZOOM = 4


class MiniGrid(Environment):
    """Any MiniGrid task, observed as its whole symbolic grid and scored by success in percent."""

    skills = SKILLS
    boundary_tolerance = 2
    frames_per_second = 4
    partial = False

    def __init__(self, task: str) -> None:
        if task not in gym.registry and f"{task}-v0" not in gym.registry:
            raise UserError(f"MiniGrid has no task {task!r}. Near: {', '.join(get_close_matches(task, gym.registry))}.")
        self.task = task if task in gym.registry else f"{task}-v0"

    def make(self, held_out: bool) -> AgentCentredGrid:
        view = PartialPixels if self.partial else AgentCentredGrid
        return view(gym.make(self.task, disable_env_checker=True), held_out)

    def frame(self, observation: Array) -> Picture:
        return minigrid_camera.overview(observation)

    def pictures(self, observations: Array, start: int, stop: int) -> list[Picture]:
        """The tile that the segment's last action was aimed at."""
        return [minigrid_camera.close_up(self.faced(observations[stop - 1]))]

    def faced(self, observation: Array) -> minigrid_camera.Cell:
        middle = len(observation) // 2
        return tuple(observation[middle - 1, middle].tolist())

    def score(self, episode: Episode) -> float:
        return 100.0 * bool(episode.rewards.sum() > 0)

    def reference_labels(self, episode: Episode) -> list[str] | None:
        faced = list(map(self.faced, episode.observations))
        events = []
        for step, action in enumerate(episode.actions.tolist()):
            name = EVENTS.get((action, IDX_TO_OBJECT[faced[step][0]]))
            worked = faced[step + 1] != faced[step] and faced[step + 1][2] == STATE_TO_IDX["open"]
            if name and (worked or action == Actions.forward):
                events.append((step + 1, name))
        return label_by_next_event(events, len(episode))

    def player(self, env: gym.Env[Any, Any], quality: Quality, rng: np.random.Generator) -> Player:
        world: Any = env.unwrapped
        if quality == "complete":
            return Planner(world, rng, self.partial)
        patience = int(rng.integers(1, world.width + world.height)) if rng.random() < MIXED_QUITTERS else np.inf
        return Planner(world, rng, self.partial, MIXED_SLIP, patience)


class PixelMiniGrid(MiniGrid):
    """The same tasks, observed as the pixels of the agent's partial view."""

    partial = True

    def frame(self, observation: Array) -> Picture:
        return observation.repeat(FRAME_ZOOM, axis=0).repeat(FRAME_ZOOM, axis=1)

    def faced(self, observation: Array) -> minigrid_camera.Cell:
        return minigrid_camera.faced_in_picture(observation)
