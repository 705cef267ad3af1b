"""Reads shards for a trainer. Observations that would not fit its memory go to a scratch file."""

import tempfile
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from vanta.datasets.episode import Episode
from vanta.datasets.steps import Steps

# An observation is held as it was read, again in one array with the others, and as 32-bit features.
COPIES_IN_MEMORY, FEATURE_BYTES = 2, 4


def load_steps(episodes: Iterable[Episode], memory: float) -> Steps:
    """`memory` is in bytes. Past it, the operating system pages the observations in as batches ask for them."""
    held: list[Episode] = []
    remaining = iter(episodes)
    for episode in remaining:
        held.append(episode)
        memory -= COPIES_IN_MEMORY * episode.observations.nbytes + FEATURE_BYTES * episode.observations.size
        if memory < 0:
            return _spilled(held, remaining)
    return Steps(held)


def _spilled(held: list[Episode], remaining: Iterable[Episode]) -> Steps:
    kind, shape = held[0].observations.dtype, held[0].observations.shape[1:]
    with tempfile.TemporaryFile() as scratch:

        def emptied(episode: Episode) -> Episode:
            scratch.write(np.ascontiguousarray(episode.observations, kind).data)
            # Copies, as a view would keep its whole shard in memory.
            return replace(episode, observations=np.empty(0), actions=episode.actions.copy())

        held[:] = map(emptied, held)
        held += map(emptied, remaining)
        scratch.flush()
        observations = np.memmap(scratch, kind, "r").reshape(-1, *shape)
    own = np.split(observations, np.cumsum([len(episode) + 1 for episode in held])[:-1])
    return Steps([replace(episode, observations=rows) for episode, rows in zip(held, own, strict=True)], observations)
