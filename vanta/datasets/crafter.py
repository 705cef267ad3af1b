"""What `crafter.Recorder` writes: one .npz file an episode."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.lib.npyio import NpzFile

from vanta.arrays import Array
from vanta.datasets.episode import Episode
from vanta.datasets.guards import damage_named
from vanta.datasets.source import Source
from vanta.errors import UserError

REQUIRED = ("image", "action", "done")
OFFICIAL_FRAME = (64, 64, 3)
COUNTER_PREFIXES = ("achievement_", "achivement_")  # Older recordings have the second spelling.


def recordings_at(path: Path) -> list[Path]:
    # macOS leaves a hidden twin beside each file that it copies.
    return sorted(path.glob("[!.]*.npz")) if path.is_dir() else [path]


class CrafterRecordings(Source):
    format = "crafter"

    def __init__(self, path: Path) -> None:
        self.path, self._files, self.lengths = path, recordings_at(path), []
        for number in range(len(self._files)):
            with self._open(number) as arrays:
                self.lengths.append(len(arrays["action"][1:]))
                if number == 0 and arrays["image"].shape[1:] == OFFICIAL_FRAME:
                    self.env = "crafter"

    def files(self) -> list[Path]:
        return self._files

    def where(self, number: int) -> str:
        return f"{self._files[number]}, episode {number},"

    def _read(self, episodes: range) -> Iterator[Episode]:
        for number in episodes:
            with self._open(number) as arrays:
                # Row 0 is the reset frame, and each later row's action led to its image.
                rewards = arrays["reward"][1:] if "reward" in arrays else None
                done = bool(arrays["done"][-1])
                died = done and "discount" in arrays and not arrays["discount"][-1]
                episode = Episode.of(arrays["image"], arrays["action"][1:], rewards, died, done and not died)
                yield replace(episode, truth=_truth(arrays, len(episode)))

    @contextmanager
    def _open(self, number: int) -> Iterator[NpzFile]:
        with (
            damage_named(self.where(number)),
            self._files[number].open("rb") as file,
            NpzFile(file, allow_pickle=False) as arrays,
        ):
            if not set(REQUIRED) <= set(arrays):
                raise UserError(f"{self.where(number)} is no Crafter recording, which holds {', '.join(REQUIRED)}.")
            yield arrays


def _truth(arrays: NpzFile, steps: int) -> Array | None:
    """Which of the game's achievement counters rose at each step, if all were recorded."""
    from crafter.constants import achievements

    for prefix in COUNTER_PREFIXES:
        if all(prefix + name in arrays for name in achievements):
            counters = np.stack([arrays[prefix + name].reshape(steps + 1) for name in achievements], axis=1)
            return counters[1:] > counters[:-1]
    return None
