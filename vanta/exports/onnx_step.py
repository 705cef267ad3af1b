"""One step of the two-level policy, in a form that can be traced."""

import torch
from torch import Tensor, nn

from vanta.policies.chunks import TEMPERATURE
from vanta.policies.hierarchy import Hierarchy


class StepGraph(nn.Module):
    """`Agent.act` and `Hierarchy.plan` without branches, and with their state as inputs and outputs."""

    state: tuple[str, ...] = ("step", "skill", "deadline", "skills_started", "chunk", "planned_at")

    def __init__(self, policy: Hierarchy) -> None:
        super().__init__()
        self.policy, self.chunking = policy, policy.blueprint.chunking
        self.input_names = list(self.first_inputs())

    def first_inputs(self) -> dict[str, Tensor]:
        shape = self.policy.blueprint.spaces.observation_shape
        return {
            "observation": torch.zeros(shape),
            "instruction": torch.tensor([-1]),
            **{name: torch.tensor([0]) for name in self.state[:4]},
            "chunk": torch.zeros(self.chunking.outputs),
            "planned_at": torch.zeros(shape),
            **({"noise": torch.zeros(self.chunking.size)} if self.chunking.discrete else {}),
        }

    def forward(self, *values: Tensor) -> tuple[Tensor, ...]:
        policy, inputs = self.policy, dict(zip(self.input_names, values, strict=True))
        observation, instruction = inputs["observation"], inputs["instruction"]
        step, skill, deadline, skills_started, chunk, planned_at = (inputs[name] for name in StepGraph.state)
        features = policy.encoder(observation[None])
        position = step % self.chunking.steps_run
        plans = position == 0
        previous = torch.where(skills_started > 0, skill, len(policy.names))
        finished, preferred, *more_state = self.decide(inputs, features, previous)
        switches = plans & ((step >= deadline) | finished)
        skill = torch.where(switches, torch.where(instruction >= 0, instruction, preferred), skill)
        limit = torch.tensor(policy.blueprint.details["step_limits"])[skill]
        patience = torch.where(instruction >= 0, policy.instructed_patience, 1)
        deadline = torch.where(switches, step + patience * limit, deadline)
        chunk = torch.where(plans, self.outputs(features, skill, *more_state), chunk)
        planned_at = torch.where(plans, observation, planned_at)
        if self.chunking.discrete:
            action = (chunk / TEMPERATURE + inputs["noise"]).argmax()
        else:
            action = self._continuous_action(chunk.view(-1, self.chunking.size)[position][0], planned_at - observation)
        return action, step + 1, skill, deadline, skills_started + switches.long(), chunk, planned_at, *more_state

    def decide(self, inputs: dict[str, Tensor], features: Tensor, previous: Tensor) -> tuple[Tensor, ...]:
        """Whether the running skill is finished, the high level's choice, and any further state."""
        finished = self.policy.low(features, inputs["skill"])[1] > 0
        return finished, self.policy.high(features, self.levels(inputs["observation"]), previous)

    def outputs(self, features: Tensor, skill: Tensor, *more_state: Tensor) -> Tensor:
        chunk: Tensor = self.policy.low(features, skill)[0][0]
        return chunk

    def levels(self, observation: Tensor) -> Tensor:
        effects = self.policy.effects
        values = observation.flatten()
        if effects.categories:
            layers = observation.reshape(-1, len(effects.categories), 1)
            values = torch.cat(
                [(layers[:, layer] == torch.arange(codes)).sum(0) for layer, codes in enumerate(effects.categories)]
            )
        chosen = values[torch.tensor(effects.channels.tolist(), dtype=torch.long)].float()
        return ((chosen - torch.tensor(effects.centre.tolist())) * torch.tensor(effects.gain.tolist()))[None]

    def _continuous_action(self, planned: Tensor, drift: Tensor) -> Tensor:
        low, high = torch.tensor(self.chunking.low), torch.tensor(self.chunking.high)
        if self.chunking.joints:
            action = planned + drift[torch.tensor(self.chunking.joints)] / self.chunking.reach
        else:
            action = (planned * (high - low) + low + high) / 2
        return torch.minimum(torch.maximum(action, low), high)
