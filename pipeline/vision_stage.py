"""From shards of pixels to shards of features."""

from dataclasses import dataclass
from typing import Any

from pipeline.config import Config
from pipeline.store import Stage, StageStore
from pipeline.workers import Workers
from tasks.see import write_features
from tasks.segment import fit_effects, write_hindsight
from vanta.datasets.shards import Shards
from vanta.skills.effects import EffectSpace
from vanta.spaces import Spaces
from vanta.storage import Folder
from vanta.vision.optics import Optics


@dataclass(frozen=True)
class Seen:
    stage: Stage  # Also holds each step's hindsight.
    shards: Shards
    spaces: Spaces
    effects: EffectSpace
    vision: Folder


def see_pixels(config: Config, key: str, recorded: Shards, spaces: Spaces, store: StageStore, workers: Workers) -> Seen:
    def train(folder: Folder) -> dict[str, Any]:
        with workers.trainer(recorded, spaces, config.seed) as trainer:
            return dict(trainer("train_vision", config.vision, folder))

    vision = store.get("vision", [key, config.vision, config.seed], train)
    optics, numbers = Optics.from_json(vision.facts["optics"]), range(len(recorded))

    def encode(folder: Folder) -> dict[str, Any]:
        workers.map("features", write_features, numbers, recorded, vision.folder, folder)
        if optics.kinds:
            return optics.effects.to_json()
        shards = Shards(folder, recorded.episodes)
        (space,) = workers.map("effects", fit_effects, [shards], optics.features)
        workers.map("initial segments", write_hindsight, numbers, shards, space, config.skills.cut_at, folder)
        return space.to_json()

    stage = store.get("features", [vision.key, vision.files, config.skills.cut_at], encode)
    shards = Shards(stage.folder, recorded.episodes)
    return Seen(stage, shards, optics.features, EffectSpace.from_json(stage.facts), vision.folder)
