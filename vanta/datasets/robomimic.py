"""robomimic's HDF5 layout, which Isaac Lab also writes: a group `data/demo_N` for each episode."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import h5py
import numpy as np

from vanta.arrays import Picture
from vanta.datasets.episode import Episode
from vanta.datasets.frames import is_camera, picture_of
from vanta.datasets.guards import damage_named
from vanta.datasets.hdf5 import open_hdf5, refuse_oversized_episode
from vanta.datasets.keys import NUMERIC, choose_keys, join, leaves
from vanta.datasets.source import Source


def holds_demos(path: Path) -> bool:
    with open_hdf5(path) as file:
        return isinstance(file.get("data"), h5py.Group) and "observations" not in file


class RobomimicFile(Source):
    format = "robomimic"

    def __init__(self, path: Path, wanted: Sequence[str] | None) -> None:
        self.path, self.lengths = path, []
        with open_hdf5(path) as file:
            # Shorter names first, so that demo_10 follows demo_9.
            self._demos = sorted(file["data"], key=lambda name: (len(name), name))
            for number, name in enumerate(self._demos):
                with damage_named(self.where(number)):
                    self.lengths.append(len(file["data"][name]["actions"]))
            observed = leaves(file["data"][self._demos[0]].get("obs", {})) if self._demos else {}
            shapes = {key: array.shape[1:] for key, array in observed.items() if array.dtype.kind in NUMERIC}
            self.cameras = {key: True for key, array in observed.items() if is_camera(array.shape[1:], array.dtype)}
        self.observation_keys = choose_keys(shapes, wanted, path)

    def files(self) -> list[Path]:
        return [self.path]

    def frames(self, camera: str, number: int, steps: Sequence[int]) -> Iterator[Picture]:
        with open_hdf5(self.path) as file, damage_named(self.where(number)):
            demo = file["data"][self._demos[number]]
            refuse_oversized_episode(demo, number, self.path)
            yield from (picture_of(demo["obs"][camera][step]) for step in steps)

    def where(self, number: int) -> str:
        return f"{self.path}, episode {number} ({self._demos[number]}),"

    def _read(self, episodes: range) -> Iterator[Episode]:
        with open_hdf5(self.path) as file:
            for number in episodes:
                with damage_named(self.where(number)):
                    yield self._episode(file["data"][self._demos[number]], number)

    def _episode(self, demo: h5py.Group, number: int) -> Episode:
        refuse_oversized_episode(demo, number, self.path)
        observations = join(demo["obs"], self.observation_keys, self.where(number))
        if "next_obs" in demo:
            following = join(demo["next_obs"], self.observation_keys, self.where(number))
            observations = np.concatenate([observations, following[-1:]])
        done = demo["dones"][-1] if "dones" in demo else demo.attrs.get("success", False)
        return Episode.of(observations, demo["actions"], demo.get("rewards"), done, truncated=False)
