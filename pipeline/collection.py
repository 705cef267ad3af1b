"""Makes a dataset, in parallel tasks."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from pipeline.output import Output
from pipeline.store import fingerprint
from pipeline.workers import Workers
from tasks.collect import SHARD_BYTES, collect_shards, demonstrations
from vanta.datasets.shards import INDEX, dump_index, shard_name
from vanta.envs import open_environment
from vanta.envs.base import Quality
from vanta.locations import Location

MOST_EPISODES_PER_TASK = 250
SHARDS_PER_TASK = 3


def collect(
    env: str, quality: Quality, episodes: int, seed: int, out: Location, overwrite: bool, workers: Workers
) -> dict[str, Any]:
    (sample,) = demonstrations(range(1), env, quality, seed)  # An environment without a player fails before Ray starts.
    output = Output(out, [fingerprint([env, quality, episodes, seed])], overwrite)
    per_task = min(SHARDS_PER_TASK * SHARD_BYTES // sample.observations.nbytes + 1, MOST_EPISODES_PER_TASK)
    batches = [range(first, min(first + per_task, episodes)) for first in range(0, episodes, per_task)]
    facts: dict[str, Any] = {"env": env, "source": "scripted player", "quality": quality, "seed": seed}
    lengths: list[list[int]] = []

    def files() -> Iterator[tuple[str, bytes | str]]:
        scores, achievements = [], []
        for shard in chain.from_iterable(workers.stream("episodes", collect_shards, batches, env, quality, seed)):
            yield shard_name(len(lengths)), shard.content
            lengths.append(shard.lengths)
            scores += shard.scores
            achievements += shard.achievements
        overall = open_environment(env).overall(scores, achievements)
        facts["score"] = overall["score"]
        yield INDEX, dump_index(lengths, **facts | overall)

    output.publish(files())
    return facts | {"episodes": episodes, "steps": sum(map(sum, lengths))}
