"""Stores what a user would keep, for test_stored.py. Run it once before a release that changes a format.

python -m tests.store_release FOLDER ENV [METHOD]
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

from tests.runs import make_run
from tests.samples import demonstrations
from vanta import load_agent, load_dataset, read_segments
from vanta.datasets.shards import INDEX, dump_index, encode_shard, shard_name
from vanta.envs import open_environment
from vanta.storage import Folder
from vanta.vlm.backend import Model, Query
from vanta.vlm.cache import AnswerCache

MODELS = (Model("transformers", "google/siglip2-base-patch16-224", False, 1), Model("vllm", "chat", True, 2))
QUERY, REPLY = Query([np.arange(48, dtype=np.uint8).reshape(4, 4, 3)], ("a key", "a door")), [0.75, 0.25, 0.0]


def contents(folder):
    """What the product reads out of a stored folder."""
    episodes, agent = load_dataset(folder / "data").read(), load_agent(folder / "run")
    return {
        "sums": [
            [float(np.sum(part, dtype=float)) for part in (own.observations, own.actions, own.rewards)]
            for own in episodes
        ],
        "segments": read_segments(folder / "run").to_pydict(),
        "names": agent.skill_names,
        "actions": [np.asarray(agent.act(observation)).tolist() for observation in episodes[0].observations[:12]],
    }


def main(destination, env, method="no-vlm"):
    with tempfile.TemporaryDirectory() as scratch:
        folder, os.environ["VANTA_HOME"] = Path(scratch) / "kept", scratch
        episodes = demonstrations(open_environment(env), 8, "complete")[0].episodes
        (folder / "data").mkdir(parents=True)
        (folder / "data" / shard_name(0)).write_bytes(encode_shard(episodes))
        (folder / "data" / INDEX).write_text(dump_index([list(map(len, episodes))], env=env))
        small = {"vision.updates": 100, "vision.channels": 2} if "pixels" in env else {}
        make_run(folder / "run", folder / "data", {"method": method, "low.width": 16} | small, train=True)
        config = folder / "run/config.yaml"
        config.write_text(config.read_text().replace(str(folder), "."))
        for model in MODELS:
            cache = AnswerCache(Folder.at(folder / "vlm"), model)
            cache.put(cache.key(QUERY), REPLY)
        (folder / "contents.json").write_text(json.dumps(contents(folder)) + "\n")
        shutil.copytree(folder, destination)


if __name__ == "__main__":
    main(*sys.argv[1:])
