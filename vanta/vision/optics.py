from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from vanta.skills.effects import EffectSpace
from vanta.spaces import Spaces

GIST = 16  # Values that summarise an earlier frame.


@dataclass(frozen=True)
class Optics:
    """What it takes to build a `Sight` again, before its weights are loaded."""

    spaces: Spaces
    side: int
    channels: int
    memory: int
    kinds: int  # Of effect. There are none where the view stays in place, or actions are continuous.

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Optics":
        return TypeAdapter(cls).validate_python(fields)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def patches(self) -> int:
        height, width, _ = self.spaces.observation_shape
        return (height // self.side) * (width // self.side)

    @property
    def remembered(self) -> int:
        """Values for each earlier frame. A continuous action is left out, since a policy would only repeat it."""
        return GIST + self.spaces.action_size * self.spaces.discrete

    @property
    def features(self) -> Spaces:
        size = self.patches * self.channels + self.memory * self.remembered + self.kinds
        return Spaces((size,), (), self.spaces.action_size, self.spaces.discrete)

    @property
    def effects(self) -> EffectSpace:
        """The last features, which count each kind of effect."""
        channels = np.arange(self.features.observation_shape[0])[-self.kinds :]
        return EffectSpace((), channels, np.zeros(self.kinds), np.ones(self.kinds), 1.0, objects=False, counted=True)
