"""Makes a dataset, in parallel tasks."""

from pathlib import Path
from typing import Any

import numpy as np

from pipeline.output import Output
from pipeline.store import fingerprint
from pipeline.workers import RayWorkers
from tasks.collect import collect_shard
from vanta.datasets.shards import INDEX, dump_index, shard_name
from vanta.envs.base import Quality

EPISODES_PER_SHARD = 250


def collect(
    env: str, quality: Quality, episodes: int, seed: int, out: Path, overwrite: bool, workers: RayWorkers
) -> dict[str, Any]:
    collect_shard(range(1), env, quality, seed)  # An environment without a player fails before Ray starts.
    output = Output(out, [fingerprint([env, quality, episodes, seed])], overwrite)
    batches = [
        range(first, min(first + EPISODES_PER_SHARD, episodes)) for first in range(0, episodes, EPISODES_PER_SHARD)
    ]
    shards, lengths, scores = zip(*workers.map("episodes", collect_shard, batches, env, quality, seed), strict=True)
    facts = {
        "env": env,
        "source": "scripted player",
        "quality": quality,
        "seed": seed,
        "score": float(np.concatenate(scores).mean()),
    }
    output.publish(
        {shard_name(number): shard for number, shard in enumerate(shards)} | {INDEX: dump_index(lengths, **facts)}
    )
    return facts | {"episodes": episodes, "steps": sum(map(sum, lengths))}
