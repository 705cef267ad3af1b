from typing import Any, Literal, get_args

import gymnasium as gym
import numpy as np

from vanta.arrays import Array
from vanta.datasets.episode import Episode
from vanta.envs.base import TRUTH, Player

Purpose = Literal["collection", "tuning", "evaluation", "fine-tuning"]


def play(env: gym.Env[Any, Any], first_observation: Array, player: Player) -> Episode:
    """Play to the end of the episode that `env` has just been reset to."""
    observations, actions, rewards, truth = [np.array(first_observation)], [], [], []
    terminated = truncated = False
    while not (terminated or truncated):
        actions.append(player(observations[-1]))
        observation, reward, terminated, truncated, info = env.step(actions[-1])
        observations.append(np.array(observation))
        rewards.append(reward)
        if TRUTH in info:
            truth.append(info[TRUTH])
    arrays = np.stack(observations), np.array(actions), np.array(rewards, np.float32)
    return Episode(*arrays, bool(terminated), bool(truncated), truth=np.array(truth) if truth else None)


def episode_seed(purpose: Purpose, seed: int, number: int) -> int:
    """Each purpose has a stream of its own, so no score comes from an episode that was trained or tuned on."""
    return int(np.random.SeedSequence([get_args(Purpose).index(purpose), seed, number]).generate_state(1)[0])
