from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from vanta.arrays import Picture
from vanta.datasets.episode import Episode
from vanta.datasets.guards import damage_named
from vanta.errors import UserError


class Source(ABC):
    """A dataset on disk. Opening it reads only its index, so that ranges can be read in parallel."""

    format: str
    path: Path
    lengths: list[int]
    env: str | None = None
    observation_keys: Sequence[str] = ()  # What an observation is joined from, where the format names its parts.
    cameras: Mapping[str, bool] = {}  # Whether each has its files.

    @abstractmethod
    def _read(self, episodes: range) -> Iterator[Episode]: ...

    @abstractmethod
    def files(self) -> list[Path]:
        """The files whose bytes identify the dataset."""

    def camera_files(self, camera: str) -> list[Path]:
        """The files that hold a camera's frames."""
        return self.files()

    def frames(self, camera: str, number: int, steps: Sequence[int]) -> Iterator[Picture]:
        """What one of `cameras` saw at some ascending steps of an episode."""
        raise NotImplementedError

    def read(self, episodes: range | None = None) -> list[Episode]:
        """The given episodes, or all of them, checked."""
        episodes = range(len(self.lengths)) if episodes is None else episodes
        for number in episodes:
            if self.lengths[number] < 1:
                raise UserError(f"{self.where(number)} has no steps. Remove that episode.")
        with damage_named(self.path):
            found = list(self._read(episodes))
        for number, episode in zip(episodes, found, strict=True):
            episode.check(self.where(number))
            self.check_length(number, len(episode))
        return found

    def read_chosen(self, numbers: Sequence[int]) -> list[Episode]:
        """Some nearby episodes, in ascending order, from one read of the range that they span."""
        spanned = self.read(range(numbers[0], numbers[-1] + 1))
        return [spanned[number - numbers[0]] for number in numbers]

    def where(self, number: int) -> str:
        """An episode and its file, as the subject of an error."""
        return f"{self.path}, episode {number},"

    def check_length(self, number: int, steps: int) -> None:
        if steps != self.lengths[number]:
            raise UserError(f"{self.where(number)} has {steps} steps, but its index says {self.lengths[number]}.")

    def ranges(self, steps: int) -> Iterator[range]:
        """Consecutive ranges of whole episodes, each of about `steps` steps."""
        first = held = 0
        for number, length in enumerate(self.lengths, 1):
            held += length
            if held >= steps or number == len(self.lengths):
                yield range(first, number)
                first, held = number, 0
