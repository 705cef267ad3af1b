"""Embeds a recording's frames, and finds the effects in them."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import pairwise
from typing import Any

import numpy as np

from vanta.datasets.shards import Shards
from vanta.storage import Folder
from vanta.video.close_ups import events_name
from vanta.video.effects import find_video_effects
from vanta.video.features import embed, embedded_steps
from vanta.video.footage import Recording


def write_features(episodes: Sequence[int], recording: Recording, stride: int, model: str, folder: Folder) -> None:
    for episode in episodes:
        moments = [(episode, step) for step in embedded_steps(recording.length(episode), stride).tolist()]
        folder.write_array(str(episode), embed(recording.frames(moments), model))


def write_video_effects(
    shards: Shards, features: Folder, stride: int, gripper: Sequence[int] | None, cut_at: float, folder: Folder
) -> dict[str, Any]:
    """Store each shard's hindsight and each episode's events."""
    found = find_video_effects(
        list(shards.read_all()), lambda episode: features.read_array(str(episode)), stride, gripper, cut_at
    )
    for shard, (first, last) in enumerate(pairwise([*shards.firsts(), None])):
        folder.write_array(str(shard), np.concatenate(found.directions[first:last]))
    for episode, events in enumerate(found.events):
        folder.write_json(events_name(episode), list(map(asdict, events)))
    return {"duration": found.duration, "gripper": found.gripper, "events": sum(map(len, found.events))}
