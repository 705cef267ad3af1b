"""Chooses a reader by what a path holds."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from zipfile import is_zipfile

import h5py

from vanta.copies import local_copy
from vanta.datasets.crafter import CrafterRecordings, recordings_at
from vanta.datasets.d4rl import D4rlFile
from vanta.datasets.download import D4RL_FILES, fetch
from vanta.datasets.guards import damage_named
from vanta.datasets.lerobot import INFO, LeRobotFolder
from vanta.datasets.minari import METADATA, MinariFolder, folder_of_id
from vanta.datasets.robomimic import RobomimicFile, holds_demos
from vanta.datasets.shards import INDEX, ShardFolder
from vanta.datasets.source import Source
from vanta.errors import UserError
from vanta.locations import plain


def open_dataset(dataset: str | Path, observations: Sequence[str] | None = None) -> Source:
    """Open a path, a URI or a known id. `observations` chooses among the format's observation keys."""
    path, dataset = local_path(dataset), plain(dataset)
    if dataset in D4RL_FILES and not (path.is_file() or (path / INDEX).is_file()):
        source: Source = D4rlFile(fetch(str(dataset)))
        source.env = str(dataset)
    elif path.exists():
        with damage_named(path):
            source = _reader(path, observations)
    else:
        raise UserError(
            f"There is no dataset at {dataset}. Give a path, one of {', '.join(D4RL_FILES)}, "
            "or an id that `minari download` has fetched."
        )
    if not source.lengths:
        raise UserError(f"{dataset} holds no episodes.")
    if observations and not source.observation_keys:
        raise UserError(f"{dataset} has one unnamed array of observations. Leave data.observations unset.")
    return source


def local_path(dataset: str | Path) -> Path:
    """The path itself, a copy of what is at a URI, or the folder of a Minari id."""
    path = Path(local_copy(dataset)).expanduser()
    is_minari_id = not path.exists() and (folder_of_id(dataset) / METADATA).is_file()
    return (folder_of_id(dataset) if is_minari_id else path).resolve()


def _reader(path: Path, observations: Sequence[str] | None) -> Source:
    if (path / INDEX).is_file():
        return ShardFolder(path)
    if (path / INFO).is_file():
        return LeRobotFolder(path, observations)
    if (path / METADATA).is_file():
        return MinariFolder(path, observations)
    if h5py.is_hdf5(path):
        return RobomimicFile(path, observations) if holds_demos(path) else D4rlFile(path)
    if any(map(is_zipfile, recordings_at(path))):
        return CrafterRecordings(path)
    raise UserError(
        f"{path} is empty, damaged or not a dataset that vanta reads.\nGive a D4RL or robomimic HDF5 file, or a "
        "folder from Minari, LeRobot, Crafter or `vanta collect`. Pickles are never read."
    )


def content_hash(source: Source) -> str:
    return hash_files(source.files())


def hash_files(files: Sequence[Path]) -> str:
    digest = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()
