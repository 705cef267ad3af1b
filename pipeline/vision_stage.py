"""From shards of pixels to shards of features."""

from dataclasses import dataclass

from pipeline.config import Config
from pipeline.store import Stage, StageStore
from pipeline.workers import Workers
from vanta.datasets.shards import Shards
from vanta.errors import UserError
from vanta.skills.effects import EffectSpace
from vanta.spaces import Spaces
from vanta.storage import Folder


@dataclass(frozen=True)
class Seen:
    stage: Stage  # Also holds each step's hindsight.
    shards: Shards
    spaces: Spaces
    effects: EffectSpace
    vision: Folder


def see_pixels(config: Config, key: str, recorded: Shards, spaces: Spaces, store: StageStore, workers: Workers) -> Seen:
    raise UserError("They are pixels, and vanta finds skills only in state vectors and symbolic grids.")
