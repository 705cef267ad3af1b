"""Copy a collected dataset with every reward zero, as a recording that nobody scored would be.

python -m benchmarks.without_rewards runs/corridor-data runs/corridor-unscored
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import typer

from vanta.datasets.shards import INDEX, ShardFolder, decode_shard, encode_shard


def main(dataset: Path, out: Path) -> None:
    out.mkdir(parents=True)
    for file in ShardFolder(dataset).files():
        episodes = [replace(own, rewards=np.zeros_like(own.rewards)) for own in decode_shard(file.read_bytes())]
        (out / file.name).write_bytes(encode_shard(episodes))
    (out / INDEX).write_bytes((dataset / INDEX).read_bytes())


if __name__ == "__main__":
    typer.run(main)
