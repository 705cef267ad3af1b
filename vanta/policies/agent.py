from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch

from vanta.arrays import Array
from vanta.errors import UserError
from vanta.policies.hierarchy import Hierarchy
from vanta.policies.policy import Policy
from vanta.policies.storage import load_policy
from vanta.storage import Folder

Plan = Callable[[torch.Tensor, Array, int], torch.Tensor | None]  # From features, an observation and the step.


class Agent:
    """Runs a trained policy, one step at a time. Call `reset` before each episode."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy.cpu().eval()
        self.spaces = (policy.blueprint.optics or policy.blueprint).spaces
        self.skill_names = policy.names if isinstance(policy, Hierarchy) else []
        self.reset()

    @classmethod
    def load(cls, run: str | Path) -> "Agent":
        """The agent in a run's folder."""
        return cls(load_policy(Folder.at(run) / "policy"))

    @property
    def skill(self) -> int | None:
        """The number of the running skill, which indexes `skill_names`."""
        return self._policy.skill if isinstance(self._policy, Hierarchy) else None

    def reset(self, seed: int = 0) -> None:
        self._rng = np.random.default_rng(seed)
        self._step = 0
        self._last_action: Array | int = -1
        self._sight_state = self._policy.sight.blank_state() if self._policy.sight else {}
        self._policy.begin()

    def instruct(self, names: Sequence[str]) -> None:
        """Run the named skills in order, in place of the high level's choices."""
        if not isinstance(self._policy, Hierarchy):
            raise UserError(f"A {self._policy.blueprint.kind} policy has no skills to instruct.")
        self._policy.instruct(names)
        self._step = 0

    def act(self, observation: Array, last_action: Array | int | None = None) -> Array:
        """Give `last_action` if the environment took another than the one that this returned."""
        action = self.act_on(self.perceive(observation, last_action))
        assert action is not None
        return action

    def perceive(self, observation: Array, last_action: Array | int | None = None) -> Array:
        """What the policy reads of an observation. Call it once for each."""
        observation = np.array(observation)
        if observation.shape != self.spaces.observation_shape:
            raise UserError(
                f"This policy reads observations of shape {self.spaces.observation_shape}, not {observation.shape}."
            )
        if self._policy.sight:
            return self._see(observation, self._last_action if last_action is None else last_action)
        return observation

    def act_on(self, perceived: Array, plan: Plan | None = None) -> Array | None:
        """The running chunk's next action. A `plan` replaces the policy's own, and may give no next chunk."""
        plan = plan or partial(self._policy.plan, rng=self._rng)
        chunking = self._policy.blueprint.chunking
        position = self._step % chunking.steps_run
        if not position:
            with torch.inference_mode():
                outputs = plan(self._policy.encoder(torch.from_numpy(perceived)[None]), perceived, self._step)
            if outputs is None:
                return None
            self._outputs, self._planned_at = outputs.numpy(), perceived
        self._step += 1
        self._last_action = chunking.action(self._outputs, position, self._planned_at, perceived, self._rng)
        return self._last_action

    @torch.inference_mode()
    def _see(self, frame: Array, last_action: Array | int) -> Array:
        if frame.dtype != np.uint8:
            raise UserError(f"This policy reads pictures of type uint8, not {frame.dtype}.")
        assert self._policy.sight
        led_here = torch.tensor([int(last_action) if self.spaces.discrete else -1])
        features, self._sight_state = self._policy.sight(torch.from_numpy(frame)[None], led_here, **self._sight_state)
        return np.asarray(features[0])
