"""RLlib's tabular offline data: Parquet with one row a step."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from vanta.arrays import Array
from vanta.exports.run import FinishedRun, LabelledEpisode

FILE = "steps.parquet"
ROW_GROUP_BYTES = 64_000_000


def write(run: FinishedRun, path: Path) -> None:
    path.mkdir()
    groups = _row_groups(run)
    first = next(groups)
    with pq.ParquetWriter(path / FILE, first.schema) as writer:
        for group in chain([first], groups):
            writer.write_table(group)


def _row_groups(run: FinishedRun) -> Iterator[pa.Table]:
    """A dataset of pictures would not fit in memory as floats."""
    held, size = [], 0
    for table in map(_steps, run.episodes()):
        held.append(table)
        if (size := size + table.nbytes) >= ROW_GROUP_BYTES:
            yield pa.concat_tables(held)
            held, size = [], 0
    if held:
        yield pa.concat_tables(held)


def _steps(own: LabelledEpisode) -> pa.Table:
    episode = own.episode
    terminateds, truncateds = own.end_flags
    # RLlib makes an episode of each row. Without `eps_id`, it gives each an id of its own.
    return pa.table(
        {
            "obs": _vectors(episode.observations[:-1]),
            "actions": episode.actions.astype(np.int64) if episode.actions.ndim == 1 else _vectors(episode.actions),
            "rewards": episode.rewards,
            "new_obs": _vectors(episode.observations[1:]),
            "terminateds": terminateds,
            "truncateds": truncateds,
            "episode": np.full(len(episode), own.number),
            "skill": own.skills,
        }
    )


def _vectors(rows: Array) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(rows.astype(np.float32).ravel(), rows[0].size)
