"""Tasks that PPO learns in seconds."""

import gymnasium as gym
import numpy as np

from examples.switchboard import Board, Switchboard
from vanta.envs import Environment

SIGNS = 4


class Road(gym.Env):
    """Each sign points left or right. Following one pays, and ignoring one ends the episode."""

    observation_space, action_space = gym.spaces.Box(-1, 1, (1,)), gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self._next_sign(), {}

    def step(self, action):
        followed = bool(action == self.sign)
        return self._next_sign(), followed / SIGNS, not followed, False, {}

    def _next_sign(self):
        self.sign = self.np_random.integers(2)
        return np.float32([2 * self.sign - 1])


class Signposts(Environment):
    def make(self, held_out):
        return gym.wrappers.TimeLimit(Road(), SIGNS)

    def frame(self, observation):
        picture = np.zeros((32, 32, 3), np.uint8)
        picture[8:24, 16 * (observation[0] > 0) :][:, :16] = 255
        return picture

    def score(self, episode):
        return 100.0 * (episode.rewards.sum() == 1)


class PaintedSignposts(Signposts):
    def make(self, held_out):
        pictures = gym.spaces.Box(0, 255, (32, 32, 3), np.uint8)
        return gym.wrappers.TransformObservation(super().make(held_out), self.frame, pictures)


class SteeredSignposts(Signposts):
    def make(self, held_out):
        return gym.wrappers.TransformAction(super().make(held_out), lambda wheel: wheel[0] > 5, gym.spaces.Box(0, 10))


class GreenAndBlueBoard(Board):
    def step(self, action):
        before = np.sum(self.state[3:] > 0.7)
        state, _, *rest = super().step(action)
        return state, float(np.sum(state[3:] > 0.7) - before), *rest


class GreenAndBlue(Switchboard):
    """Pays for the green slider in place of the red one."""

    def make(self, held_out):
        return gym.wrappers.TimeLimit(GreenAndBlueBoard(), 60)
