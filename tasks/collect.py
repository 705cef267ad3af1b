from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from vanta.datasets.episode import Episode
from vanta.datasets.shards import encode_shard
from vanta.envs import open_environment
from vanta.envs.base import Quality
from vanta.envs.rollout import episode_seed, play

if TYPE_CHECKING:
    from vanta.online.checkpoints import Checkpoints

SHARD_BYTES = 50_000_000  # Of observations, before compression: about 4,000 frames of 64 x 64 pixels.


@dataclass(frozen=True)
class CollectedShard:
    """Compressed episodes, with each one's length, score and achievements."""

    content: bytes
    lengths: list[int]
    scores: list[float]
    achievements: list[list[str]]


def demonstrations(
    numbers: range, env: str, quality: Quality, seed: int, ppo: "Checkpoints | None" = None
) -> Iterator[Episode]:
    """From the environment's own player, or from each of the checkpoints in turn."""
    environment = open_environment(env)
    world = environment.make(held_out=False)
    for number in numbers:
        own_seed = episode_seed("collection", seed, number)
        observation, _ = world.reset(seed=own_seed)
        rng = np.random.default_rng([own_seed, 1])
        player = ppo.player(number, world, rng) if ppo else environment.player(world, quality, rng)
        yield play(world, observation, player)


def collect_shards(
    numbers: range, env: str, quality: Quality, seed: int, ppo: "Checkpoints | None"
) -> list[CollectedShard]:
    environment = open_environment(env)
    return [
        CollectedShard(
            encode_shard(episodes),
            list(map(len, episodes)),
            list(map(environment.score, episodes)),
            list(map(environment.achievements, episodes)),
        )
        for episodes in _shardfuls(demonstrations(numbers, env, quality, seed, ppo))
    ]


def _shardfuls(episodes: Iterator[Episode]) -> Iterator[list[Episode]]:
    held: list[Episode] = []
    for episode in episodes:
        held.append(episode)
        if sum(own.observations.nbytes for own in held) >= SHARD_BYTES:
            yield held
            held = []
    if held:
        yield held
