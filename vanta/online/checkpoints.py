"""Flat PPO's checkpoints, which play without RLlib."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np
import safetensors.torch
import torch

from vanta.arrays import Array
from vanta.envs.base import Player, Quality
from vanta.online.flat_network import FlatNetwork, frames_read
from vanta.spaces import Spaces
from vanta.storage import Folder

CONVERGED = 0.9  # Of the way from the worst return in training to the best.


@dataclass(frozen=True)
class Checkpoint:
    steps: int
    training_return: float | None  # Of the latest episodes, once one has ended.

    @property
    def file(self) -> str:
        return f"{self.steps}.safetensors"


@dataclass(frozen=True)
class Checkpoints:
    folder: Folder
    side: int
    each: Sequence[Checkpoint]

    @property
    def returns(self) -> list[float]:
        return [own.training_return for own in self.each if own.training_return is not None] or [0.0]

    @property
    def improved(self) -> bool:
        """Whether the last return beats the first."""
        return self.returns[-1] > self.returns[0]

    def of_quality(self, quality: Quality) -> "Checkpoints":
        """The last one, or those from before the return levelled off."""
        if quality == "complete":
            return Checkpoints(self.folder, self.side, self.each[-1:])
        level = (1 - CONVERGED) * min(self.returns) + CONVERGED * max(self.returns)
        passed = [own.training_return is not None and own.training_return > level for own in self.each]
        return Checkpoints(self.folder, self.side, self.each[: max([*passed[:-1], True].index(True), 1)])

    def player(self, episode: int, world: gym.Env[Any, Any], rng: np.random.Generator) -> Player:
        """The checkpoints take turns by the episode's number, and draw their actions as in training."""
        spaces = Spaces.of(world)
        network = FlatNetwork(spaces, self.side)
        network.load_state_dict(safetensors.torch.load(self.folder.read(self.each[episode % len(self.each)].file)))
        recent = deque[Array](maxlen=frames_read(spaces))

        @torch.inference_mode()
        def act(observation: Array) -> Any:
            recent.extend([observation] * (1 if recent else frames_read(spaces)))
            choices = network.choices(network.embed(torch.from_numpy(np.stack(recent))[None]))[0].numpy()
            if spaces.discrete:
                return int(np.argmax(choices + rng.gumbel(size=len(choices))))
            means, log_deviations = np.split(choices, 2)
            return within_bounds(rng.normal(means, np.exp(log_deviations)), world.action_space)

        return act


def within_bounds(action: Array, space: Any) -> Array:
    """The network's -1 and 1 stand for the bounds of an action that has both."""
    bounded = space.bounded_below & space.bounded_above
    low, high = np.where(bounded, space.low, -1), np.where(bounded, space.high, 1)
    return np.asarray(np.clip((action * (high - low) + low + high) / 2, space.low, space.high), space.dtype)
