from collections.abc import Iterator, Sequence

import numpy as np

from vanta.arrays import Array
from vanta.datasets.episode import Episode


class Steps:
    """Episodes laid end to end, indexed by step.

    `observations` has one more row for each episode: step `i` sees row `row[i]` and leads to `row[i] + 1`.
    """

    def __init__(self, episodes: Sequence[Episode], on_disk: Array | None = None) -> None:
        """`on_disk` is a mapped file that holds the episodes' observations end to end already."""
        self.streamed = on_disk is not None
        self.episodes = episodes
        self.edges = np.cumsum([0, *map(len, episodes)])
        self.episode = np.repeat(np.arange(len(episodes)), np.diff(self.edges))
        self.row = np.arange(len(self.episode)) + self.episode
        self.observations = np.concatenate([own.observations for own in episodes]) if on_disk is None else on_disk
        self.actions = np.concatenate([episode.actions for episode in episodes])
        self.rewards = np.concatenate([episode.rewards for episode in episodes])
        self.terminal = np.zeros(len(self), bool)
        self.terminal[self.edges[1:] - 1] = [episode.terminated for episode in episodes]

    def __len__(self) -> int:
        return len(self.episode)

    def ahead(self, steps: Array, offset: Array | int) -> Array:
        """The steps `offset` later (earlier, if negative), held inside each one's own episode."""
        episode = self.episode[steps]
        held: Array = np.clip(steps + offset, self.edges[episode], self.edges[episode + 1] - 1)
        return held

    def by_episode(self, values: Array) -> Iterator[Array]:
        """Split one value a step into one array an episode."""
        return iter(np.split(values, self.edges[1:-1]))
