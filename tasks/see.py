"""Turns a shard of pixels into a shard of features."""

from dataclasses import replace

import numpy as np

from vanta.datasets.shards import Shards, encode_shard, shard_name
from vanta.storage import Folder


def write_features(shard: int, recorded: Shards, vision: Folder, folder: Folder) -> None:
    """Where effects are counted, this also stores each step's hindsight."""
    import torch

    from vanta.vision.storage import load_sight

    torch.set_num_threads(1)
    sight, kinds = load_sight(vision)
    episodes = [
        replace(episode, observations=sight.features(episode.observations, episode.actions), truth=None)
        for episode in recorded.read(shard)
    ]
    folder.write(shard_name(shard), encode_shard(episodes))
    if kinds.actions:
        counts = sight.optics.effects.channels
        upcoming = [kinds.upcoming(np.diff(own.observations[:, counts], axis=0) > 0, own) for own in episodes]
        folder.write_array(str(shard), kinds.directions()[np.concatenate(upcoming)])
