from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vanta.arrays import Array
from vanta.datasets.shards import Shards
from vanta.envs import open_environment
from vanta.envs.rollout import Purpose, episode_seed, play
from vanta.storage import Folder


@dataclass(frozen=True)
class Trial:
    score: float
    achieved: list[str]
    total_reward: float
    observations: Array | None  # Kept for the first episode, which is filmed.
    skills: list[int | None]


def evaluate_episodes(
    numbers: range, policy: Folder, env: str, seed: int, purpose: Purpose, instructions: Sequence[str]
) -> list[Trial]:
    """Each episode depends on its own number alone, however the episodes are shared out."""
    from vanta.policies.agent import Agent
    from vanta.policies.storage import load_policy

    agent, environment = Agent(load_policy(policy)), open_environment(env)
    if instructions:
        agent.instruct(instructions)
        environment = environment.instructed(instructions)
    world = environment.make(held_out=True)
    trials = []
    skills: list[int | None] = []

    def act(observation: Array) -> Array:
        action = agent.act(observation)
        skills.append(agent.skill)
        return action

    for number in numbers:
        own_seed = episode_seed(purpose, seed, number)
        agent.reset(own_seed + 1)
        skills = []
        episode = play(world, world.reset(seed=own_seed)[0], act)
        kept = None if number else episode.observations
        trials.append(
            Trial(
                environment.score(episode),
                environment.achievements(episode),
                float(np.sum(episode.rewards)),
                kept,
                skills,
            )
        )
    return trials


def held_out_error(policy: Folder, shards: Shards) -> dict[str, float]:
    from vanta.policies.agent import Agent
    from vanta.policies.held_out import action_error
    from vanta.policies.storage import load_policy

    return action_error(Agent(load_policy(policy)), shards.read_all(), len(shards.numbers))
