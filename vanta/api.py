"""The functions that `vanta` offers by name. Each imports what it needs, so that `import vanta` is instant."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vanta.errors import UserError
from vanta.formats import refuse_newer

if TYPE_CHECKING:
    import pyarrow as pa

    from vanta.datasets.source import Source
    from vanta.policies.agent import Agent


def load_dataset(dataset: str | Path | Mapping[str, Any], observations: Sequence[str] | None = None) -> "Source":
    """Open a path, a URI, a known id, or arrays in D4RL's layout. `.read()` gives the episodes."""
    from vanta.datasets.d4rl import D4rlArrays
    from vanta.datasets.readers import open_dataset

    if not isinstance(dataset, Mapping):
        return open_dataset(dataset, observations)
    if observations:
        raise UserError("Arrays have no observation keys to choose among.")
    return D4rlArrays(dataset)


def read_segments(run: str | Path) -> "pa.Table":
    """A run's segments: `episode`, `start`, `stop` (exclusive), `skill`, `name` and `confidence`."""
    from vanta.datasets.guards import damage_named
    from vanta.skills.labelling import FORMAT_VERSION, SEGMENTS
    from vanta.storage import Folder, parquet_table

    folder = Folder.at(run)
    if not folder.has(SEGMENTS):
        raise UserError(
            f"{folder} holds no segments. Give the --out folder of a finished `vanta run` or `vanta label`."
        )
    with damage_named(folder / SEGMENTS):
        table = parquet_table(folder.read(SEGMENTS))
        version = int((table.schema.metadata or {}).get(b"format_version", FORMAT_VERSION))
    refuse_newer(version, FORMAT_VERSION, folder / SEGMENTS)
    return table


def load_agent(run: str | Path) -> "Agent":
    """A run's trained policy, with `reset`, `act` and `instruct`."""
    from vanta.policies.agent import Agent

    return Agent.load(run)
