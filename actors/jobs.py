"""What a trainer is asked to do. The driver builds these without loading torch."""

from dataclasses import dataclass

from vanta.envs.base import VelocityControl
from vanta.settings import HighLevelSettings, LowLevelSettings
from vanta.skills.effects import EffectSpace
from vanta.storage import Folder


@dataclass(frozen=True)
class PolicyJob:
    rewards: Folder
    skills: Folder
    effects: EffectSpace
    control: VelocityControl | None
    low: LowLevelSettings
    high: HighLevelSettings
    cpu_seconds: float | None
    withholds: bool  # Keep some episodes back, to measure the policy on where there is no environment.
    vision: Folder | None
    memory: float  # Bytes of observations and features, past which they are read from disk.

    def seconds(self, share: float) -> float | None:
        return self.cpu_seconds and share * self.cpu_seconds
