"""LeRobot datasets. Version 2 has a Parquet file for each episode, and version 3 packs many into one."""

import json
import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from vanta.arrays import Array, Picture
from vanta.datasets.episode import Episode
from vanta.datasets.frames import decode_image, video_frames
from vanta.datasets.guards import damage_named, refuse_oversized
from vanta.datasets.keys import choose_keys, join
from vanta.datasets.source import Source
from vanta.errors import UserError

INFO = "meta/info.json"
VERSIONS = ("v2.0", "v2.1", "v3.0")
EPISODE, REWARD, DONE = "episode_index", "next.reward", "next.done"
NUMBERS = ("float", "int", "uint", "bool")


class LeRobotFolder(Source):
    format = "lerobot"

    def __init__(self, path: Path, wanted: Sequence[str] | None) -> None:
        self.path = path
        self.info = json.loads((path / INFO).read_bytes())
        version = self.info["codebase_version"]
        if version not in VERSIONS:
            raise UserError(f"{path / INFO} has format version {version}, and vanta reads {', '.join(VERSIONS)}.")
        self.packed = version == "v3.0"
        self._index_files = sorted(path.glob("meta/episodes/*/[!.]*.parquet" if self.packed else "meta/episodes.jsonl"))
        rows = sorted((row for file in self._index_files for row in _index_rows(file)), key=lambda row: row[EPISODE])
        self._index = rows
        self._episode_ids = [int(row[EPISODE]) for row in rows]
        self.lengths = [int(row["length"]) for row in rows]
        self.data_files = [self._file_of(row) for row in rows]

        features = self.info["features"]
        shapes = {key: tuple(facts["shape"]) for key, facts in features.items() if facts["dtype"].startswith(NUMBERS)}
        observed = {key: shape for key, shape in shapes.items() if key.startswith(("observation", "state"))}
        self.observation_keys = choose_keys(observed, wanted, path)
        self._action_keys = ["action"] if "action" in shapes else [key for key in shapes if key.startswith("action")]
        if not self._action_keys:
            raise UserError(f"{path / INFO} declares no numeric feature 'action'.")
        self._discrete = [(features[key]["dtype"], shapes[key]) for key in self._action_keys] == [("int64", (1,))]
        self.cameras = {
            key: all(file.is_file() for file in self.camera_files(key))
            for key, facts in features.items()
            if facts["dtype"] in ("image", "video")
        }
        for number, file in enumerate(self.data_files):
            if not file.is_file():
                raise UserError(f"{self.where(number)} is missing. Download or copy the dataset again.")

    def files(self) -> list[Path]:
        return [self.path / INFO, *self._index_files, *dict.fromkeys(self.data_files)]

    def camera_files(self, camera: str) -> list[Path]:
        return list(
            dict.fromkeys(self._file_of(row, camera if self._is_video(camera) else None) for row in self._index)
        )

    def frames(self, camera: str, number: int, steps: Sequence[int]) -> Iterator[Picture]:
        return (self._video_frames if self._is_video(camera) else self._image_frames)(camera, number, steps)

    def where(self, number: int) -> str:
        return f"{self.data_files[number]}, episode {number},"

    def frames_of(self, number: int, table: pa.Table) -> pa.Table:
        """An episode's rows, from the table of its file."""
        frames = table.filter(pc.field(EPISODE) == self._episode_ids[number]) if self.packed else table
        self.check_length(number, len(frames))
        return frames

    def _is_video(self, camera: str) -> bool:
        return bool(self.info["features"][camera]["dtype"] == "video")

    def _video_frames(self, camera: str, number: int, steps: Sequence[int]) -> Iterator[Picture]:
        row = self._index[number]
        file = self._file_of(row, camera)
        where = f"{file}, episode {number},"
        if not file.is_file():
            raise UserError(f"{where} is missing.\nCopy the video again, or set data.camera to another or to none.")
        with damage_named(self.path / INFO):
            # Not the timestamp column: some recorders start it at one frame, or let it drift.
            fps, start = float(self.info["fps"]), float(row.get(f"videos/{camera}/from_timestamp") or 0)
            times = [start + step / fps for step in steps]
        if times[-1] + 0.4 / fps > (row.get(f"videos/{camera}/to_timestamp") or math.inf):
            raise UserError(
                f"{where} is too short: its part of the video has fewer than {self.lengths[number]} frames."
            )
        with damage_named(where):
            yield from video_frames(file, times, fps, where)

    def _image_frames(self, camera: str, number: int, steps: Sequence[int]) -> Iterator[Picture]:
        own = pc.field(EPISODE) == self._episode_ids[number] if self.packed else None
        with damage_named(self.where(number)):
            cells = pq.read_table(self.data_files[number], columns=[camera], filters=own)[camera]
            self.check_length(number, len(cells))
            for step in steps:
                cell = cells[step].as_py()
                yield decode_image(cell["bytes"] if isinstance(cell, dict) else cell)

    def _file_of(self, row: dict[str, Any], camera: str | None = None) -> Path:
        """An episode's Parquet file, or its video from one camera."""
        episode = int(row[EPISODE])
        if self.packed:
            prefix = f"videos/{camera}" if camera else "data"
            # Some writers spell `data/file_index` as `data_file_index`.
            fields = {
                key: int(row.get(f"{prefix}/{key}", row.get(f"{prefix}_{key}")) or 0)
                for key in ("chunk_index", "file_index")
            }
        else:
            fields = {EPISODE: episode, "episode_chunk": episode // self.info["chunks_size"]}
        name = Path(self.info["video_path" if camera else "data_path"].format(video_key=camera, **fields))
        if name.is_absolute() or ".." in name.parts:
            raise UserError(f"{self.path / INFO} names {name}, which is outside the dataset.")
        return self.path / name

    def _read(self, episodes: range) -> Iterator[Episode]:
        columns = [*self.observation_keys, *self._action_keys, EPISODE, REWARD, DONE]
        for file, group in groupby(episodes, self.data_files.__getitem__):
            numbers = list(group)
            with damage_named(self.where(numbers[0])):
                table = _read_table(file, columns, f"episode {numbers[0]}")
            for number in numbers:
                with damage_named(self.where(number)):
                    own = self.frames_of(number, table)
                    yield self._episode({key: _rows(own[key], key) for key in own.column_names}, self.where(number))

    def _episode(self, arrays: dict[str, Array], where: str) -> Episode:
        actions = join(arrays, self._action_keys, where)
        return Episode.of(
            join(arrays, self.observation_keys, where),
            actions[:, 0].astype(int) if self._discrete else actions,
            arrays.get(REWARD),
            DONE in arrays and arrays[DONE][-1].any(),
            truncated=False,
        )


def _index_rows(file: Path) -> list[dict[str, Any]]:
    with damage_named(file):
        if file.suffix == ".jsonl":
            return [json.loads(line) for line in file.read_bytes().splitlines() if line.strip()]
        columns = [name for name in pq.read_schema(file).names if not name.startswith("stats")]
        return list(_read_table(file, columns, "episodes").to_pylist())


def _read_table(file: Path, columns: Sequence[str], what: str) -> pa.Table:
    """Those of the columns that the file has."""
    with pq.ParquetFile(file) as parquet:
        groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
        values = sum(group.column(column).num_values for group in groups for column in range(group.num_columns))
        refuse_oversized(4 * values, what, file)
        return parquet.read([name for name in parquet.schema_arrow.names if name in columns])


def _rows(column: pa.ChunkedArray, name: str) -> Array:
    values, shape = column.combine_chunks(), [len(column)]
    while pa.types.is_nested(values.type):
        sizes = pc.list_value_length(values).unique().to_pylist()
        if len(sizes) > 1:
            raise ValueError(f"the rows of {name} differ in length")
        values, shape = values.flatten(), shape + sizes
    rows: Array = values.to_numpy(zero_copy_only=False).reshape(shape)
    return rows
