"""A trained policy's skills as the actions of a Gymnasium environment."""

from copy import deepcopy
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
import torch

from vanta.arrays import Array
from vanta.envs import open_environment
from vanta.errors import UserError
from vanta.locations import Location
from vanta.policies.agent import Agent
from vanta.policies.hierarchy import Hierarchy
from vanta.policies.policy import Policy
from vanta.policies.storage import load_policy
from vanta.spaces import Spaces
from vanta.storage import Folder

Situation = dict[str, Array]


class SkillEnv(gym.Env[Situation, int]):
    """A step runs a skill until it ends as it would under the high level, and pays its discounted rewards.

    An observation holds the `features` and effect `levels` that the high level reads, the `previous` skill (the number
    of skills at the start), the proposed skills as `action_mask`, the `failures` of each skill to finish in time since
    the last effect, and the episode's real `steps` so far.
    """

    def __init__(self, policy: Policy, world: gym.Env[Any, Any], discount: float = 1.0) -> None:
        if not isinstance(policy, Hierarchy) or len(policy.names) < 2:
            raise UserError("This policy has no skills to choose among. It is a baseline's, or has a single skill.")
        self.policy, self.world, self.skill_names = deepcopy(policy), world, policy.names
        self._agent, self._discount = Agent(self.policy), discount
        if Spaces.of(world) != self._agent.spaces:
            raise UserError("This policy was trained on other observations or actions than the environment has.")
        skills = len(policy.names)
        self.action_space = gym.spaces.Discrete(skills)
        self.observation_space = gym.spaces.Dict(
            features=gym.spaces.Box(-np.inf, np.inf, (policy.encoder.size,)),
            levels=gym.spaces.Box(-np.inf, np.inf, (len(policy.effects.channels),)),
            previous=gym.spaces.Box(0, skills, (1,), np.int64),
            action_mask=gym.spaces.MultiBinary(skills),
            failures=gym.spaces.Box(0, np.inf, (skills,)),
            steps=gym.spaces.Box(0, np.inf, (1,)),
        )

    @classmethod
    def load(cls, run: Location, env: str, discount: float = 1.0) -> "SkillEnv":
        """The skills in a run's folder, on the training layouts of the environment `env`."""
        return cls(load_policy(Folder.at(run) / "policy"), open_environment(env).make(held_out=False), discount)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Situation, dict[str, Any]]:
        super().reset(seed=seed)
        observation, info = self.world.reset(seed=seed, options=options)
        self._agent.reset(int(self.np_random.integers(2**32)) if seed is None else seed + 1)
        self._perceived, self._steps = self._agent.perceive(observation), 0
        return self._situation(), info

    def step(self, action: int | None) -> tuple[Situation, float, bool, bool, dict[str, Any]]:
        """With `None`, the policy's own high level chooses. `info` holds the `skill`, and its `duration` in steps."""
        if action is not None and int(action) not in range(len(self.skill_names)):
            raise UserError(f"The skills are numbered from 0 to {len(self.skill_names) - 1}, so {action} is none.")
        total, duration, terminated, truncated = 0.0, 0, False, False
        move = self._agent.act_on(self._perceived, None if action is None else partial(self.policy.start, int(action)))
        while move is not None:
            observation, reward, terminated, truncated, _ = self.world.step(move)
            total += self._discount**duration * float(reward)
            duration += 1
            self._perceived = self._agent.perceive(observation)
            move = None if terminated or truncated else self._agent.act_on(self._perceived, self.policy.carry_on)
        self._steps += duration
        info = {"skill": self.policy.skill, "duration": duration}
        return self._situation(), total, bool(terminated), bool(truncated), info

    def close(self) -> None:
        self.world.close()

    @torch.inference_mode()
    def _situation(self) -> Situation:
        policy, perceived = self.policy, self._perceived[None]
        features = policy.encoder(torch.from_numpy(perceived))
        return {
            "features": features[0].numpy(),
            "levels": policy.effects.levels(perceived)[0],
            "previous": policy.previous.numpy(),
            "action_mask": policy.high.proposed(features, policy.previous)[0].numpy().astype(np.int8),
            "failures": policy.failures.astype(np.float32),
            "steps": np.array([self._steps], np.float32),
        }
