from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path

import numpy as np

from vanta.api import read_segments
from vanta.arrays import Array
from vanta.datasets.episode import Episode
from vanta.datasets.readers import content_hash, open_dataset
from vanta.datasets.source import Source
from vanta.errors import UserError

STEPS_AT_ONCE = 32_768


@dataclass(frozen=True)
class LabelledEpisode:
    number: int  # In the source dataset.
    episode: Episode
    skills: Array  # One a step.

    @property
    def end_flags(self) -> tuple[Array, Array]:
        """Terminated and truncated, for each step. Other tools expect every episode to end in one of them."""
        last = np.arange(len(self.episode)) == len(self.episode) - 1
        return last & self.episode.terminated, last & (self.episode.truncated or not self.episode.terminated)


@dataclass(frozen=True)
class FinishedRun:
    """What an export reads. The dataset is opened only for the formats that need it."""

    folder: Path
    skill_names: list[str]
    env: str | None
    dataset: str
    observation_keys: tuple[str, ...] | None
    dataset_hash: str

    @cached_property
    def source(self) -> Source:
        try:
            source = open_dataset(self.dataset, self.observation_keys)
        except UserError as error:
            raise UserError(f"{error}\nIf the run's dataset has moved, give --dataset.") from None
        if content_hash(source) != self.dataset_hash:
            raise UserError(f"{source.path} is not the dataset that {self.folder} was made from. Give --dataset.")
        return source

    @cached_property
    def skills(self) -> dict[int, Array]:
        """The skill at each step, for each episode that the run used."""
        skills = {}
        for number, group in groupby(read_segments(self.folder).to_pylist(), lambda segment: segment["episode"]):
            own = list(group)
            skills[number] = np.repeat([row["skill"] for row in own], [row["stop"] - row["start"] for row in own])
            if self.source.lengths[number : number + 1] != [len(skills[number])]:
                raise UserError(f"The segments in {self.folder} do not cover episode {number} of {self.source.path}.")
        return skills

    def episodes(self) -> Iterator[LabelledEpisode]:
        for numbers in self.source.ranges(STEPS_AT_ONCE):
            if used := [number for number in numbers if number in self.skills]:
                for number, episode in zip(used, self.source.read_chosen(used), strict=True):
                    yield LabelledEpisode(number, episode, self.skills[number])
