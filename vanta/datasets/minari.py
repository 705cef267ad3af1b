"""Minari datasets, read through Minari. Nothing is downloaded."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from vanta.arrays import Picture
from vanta.datasets.episode import Episode
from vanta.datasets.frames import is_camera, picture_of
from vanta.datasets.guards import damage_named
from vanta.datasets.hdf5 import open_hdf5, refuse_oversized_episode
from vanta.datasets.keys import choose_keys, join, leaves
from vanta.datasets.minari_kitchen import KitchenLayout
from vanta.datasets.source import Source
from vanta.errors import UserError
from vanta.extras import require_extra

METADATA = "data/metadata.json"
HDF5 = "data/main_data.hdf5"


def folder_of_id(dataset_id: str | Path) -> Path:
    # Minari's own lookup would create the root folder.
    return Path(os.environ.get("MINARI_DATASETS_PATH") or "~/.minari/datasets").expanduser() / dataset_id


class MinariFolder(Source):
    format = "minari"

    def __init__(self, path: Path, wanted: Sequence[str] | None) -> None:
        require_extra("minari")
        self.path = path
        metadata = json.loads((path / METADATA).read_bytes())
        self._check_metadata(metadata)
        storage = self._storage()
        self.lengths = [
            int(facts["total_steps"] if "total_steps" in facts else facts["total_timesteps"])
            for facts in storage.get_episode_metadata(range(storage.total_episodes))
        ]
        self._kitchen = None
        if isinstance(storage.observation_space, gym.spaces.Dict | gym.spaces.Tuple):
            parts = _numeric_parts(storage.observation_space)
            shapes = {key: part.shape for key, part in parts.items()}
            self.cameras = {key: True for key, part in parts.items() if is_camera(part.shape, part.dtype)}
            self._kitchen = None if wanted else KitchenLayout.of(shapes, metadata.get("env_spec"))
            self.observation_keys = self._kitchen.keys if self._kitchen else choose_keys(shapes, wanted, path)
        self.env = self._kitchen.env if self._kitchen else None

    def files(self) -> list[Path]:
        return sorted(file for file in (self.path / "data").rglob("[!.]*") if file.is_file())

    def frames(self, camera: str, number: int, steps: Sequence[int]) -> Iterator[Picture]:
        (fields,) = self._fields(range(number, number + 1))
        with damage_named(self.where(number)):
            images = leaves(fields["observations"])[camera]
            yield from (picture_of(images[step]) for step in steps)

    def _check_metadata(self, metadata: dict[str, Any]) -> None:
        import minari

        file = self.path / METADATA
        if metadata["minari_version"] not in minari.supported_dataset_versions:
            raise UserError(
                f"{file} has format version {metadata['minari_version']}, which Minari {minari.__version__} "
                "does not read. Install a Minari that does."
            )
        # Minari would find missing spaces by calling whatever code the file names as its environment.
        if not {"observation_space", "action_space"} <= metadata.keys():
            raise UserError(f"{file} declares no observation_space or action_space. Save it again with Minari 0.6.")

    def _storage(self) -> Any:
        from minari.dataset.minari_storage import MinariStorage

        return MinariStorage.read(self.path / "data")

    def _read(self, episodes: range) -> Iterator[Episode]:
        for number, fields in zip(episodes, self._fields(episodes), strict=True):
            with damage_named(self.where(number)):
                yield self._episode(fields, self.where(number))

    def _fields(self, episodes: range) -> Iterator[dict[str, Any]]:
        if (self.path / HDF5).is_file():
            with open_hdf5(self.path / HDF5) as file:
                for number in episodes:
                    refuse_oversized_episode(file[f"episode_{number}"], number, self.path / HDF5)
        storage = self._storage()
        for number in episodes:
            with damage_named(self.where(number)):
                yield from storage.get_episodes([number])

    def _episode(self, fields: dict[str, Any], where: str) -> Episode:
        observations, actions, rewards = fields["observations"], fields["actions"], fields["rewards"]
        if self._kitchen:
            observations, rewards = self._kitchen.observations(leaves(observations)), self._kitchen.rewards(rewards)
        elif self.observation_keys:
            observations = join(leaves(observations), self.observation_keys, where)
        elif np.ndim(observations) == 1:
            observations = np.asarray(observations, np.float32)[:, None]
        if isinstance(actions, dict | tuple):
            actions = join(leaves(actions), sorted(leaves(actions)), where)
        return Episode.of(observations, actions, rewards, fields["terminations"][-1], fields["truncations"][-1])


def _numeric_parts(space: gym.Space[Any]) -> dict[str, Any]:
    return {key: part for key, part in leaves(_nested(space)).items() if part.shape is not None}


def _nested(space: gym.Space[Any]) -> Any:
    if isinstance(space, gym.spaces.Dict):
        return {key: _nested(part) for key, part in space.items()}
    return tuple(map(_nested, space)) if isinstance(space, gym.spaces.Tuple) else space
