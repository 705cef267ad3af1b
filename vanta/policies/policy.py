from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from torch import Tensor, nn

from vanta.arrays import Array
from vanta.networks import ObservationEncoder
from vanta.policies.chunks import Chunking
from vanta.spaces import Spaces
from vanta.vision.optics import Optics
from vanta.vision.sight import Sight


@dataclass(frozen=True)
class Blueprint:
    """What it takes to build a policy again, before its weights are loaded. All of it is JSON."""

    kind: str
    spaces: Spaces
    chunking: Chunking
    features: int
    details: dict[str, Any]  # Each kind's own.
    optics: Optics | None = None  # For a policy that observes pixels. `spaces` are then those of their features.


class Policy(nn.Module, ABC):
    """A trained model that plans one chunk at a time. An `Agent` runs it in an environment."""

    def __init__(self, blueprint: Blueprint, encoder: ObservationEncoder) -> None:
        super().__init__()
        self.blueprint = blueprint
        self.encoder = encoder
        self.sight = Sight(blueprint.optics) if blueprint.optics else None

    def look_through(self, sight: Sight) -> None:
        """Take pixels from now on, in place of the features that this policy was trained on."""
        self.blueprint, self.sight = replace(self.blueprint, optics=sight.optics), sight

    def begin(self) -> None:
        """Forget the last episode."""

    @abstractmethod
    def plan(self, features: Tensor, observation: Array, step: int, rng: np.random.Generator) -> Tensor:
        """`chunking.outputs` values, from one observation and its features as a batch of one."""
