"""The step of a policy that observes pixels, as one graph."""

import torch
from torch import Tensor, nn
from torch.nn.functional import one_hot

from vanta.exports.onnx_step import StepGraph
from vanta.policies.hierarchy import FAILURE_COST, Hierarchy
from vanta.vision.sight import Sight


class PixelStepGraph(nn.Module):
    """Sees first. All state starts at zero, so the first step tells itself by its number."""

    def __init__(self, policy: Hierarchy) -> None:
        super().__init__()
        self.inner = ReactingStepGraph(policy) if policy.reacts else StepGraph(policy)
        self.seeing = {"last_action": torch.tensor([0])} | {
            name: value.float() for name, value in self.sight.blank_state().items()
        }
        self.state = (*self.inner.state, *self.seeing)

    @property
    def sight(self) -> Sight:
        assert self.inner.policy.sight
        return self.inner.policy.sight

    def first_inputs(self) -> dict[str, Tensor]:
        return self.inner.first_inputs() | {"observation": self.seeing["last_frame"].clone()} | self.seeing

    def forward(self, *values: Tensor) -> tuple[Tensor, ...]:
        inputs = dict(zip([*self.inner.input_names, *self.seeing], values, strict=True))
        last_action, *carried = (inputs.pop(name) for name in self.seeing)
        discrete = self.sight.optics.spaces.discrete
        led_here = torch.where((inputs["step"] > 0) & discrete, last_action, -1)
        features, seen = self.sight(inputs["observation"][None], led_here, *carried)
        action, *state = self.inner(*(inputs | {"observation": features[0]}).values())
        return action, *state, action[None] if discrete else last_action + 0, *seen.values()


class ReactingStepGraph(StepGraph):
    state = (*StepGraph.state, "failures")

    def first_inputs(self) -> dict[str, Tensor]:
        skills = len(self.policy.names)
        return super().first_inputs() | {"skill_noise": torch.zeros(skills), "failures": torch.zeros(skills)}

    def decide(self, inputs: dict[str, Tensor], features: Tensor, previous: Tensor) -> tuple[Tensor, ...]:
        high, skill, levels = self.policy.high, inputs["skill"], self.levels(inputs["observation"])
        had_effect = (levels != self.levels(inputs["planned_at"])).any()
        ran_out = (inputs["step"] >= inputs["deadline"]) & (inputs["skills_started"] > 0)
        failures = (inputs["failures"] + ran_out * one_hot(skill, high.skills)[0]) * ~had_effect
        dropped = (inputs["instruction"] < 0) & ~high.proposed(features, previous)[0, skill]
        preferences = high.preferences(features, levels, previous) - FAILURE_COST * failures + inputs["skill_noise"]
        return had_effect | dropped, preferences.argmax(1), failures

    def outputs(self, features: Tensor, skill: Tensor, *more_state: Tensor) -> Tensor:
        (failures,) = more_state
        return super().outputs(features, skill) / (1 + failures.sum())
