"""How labelling grows with the dataset. Linux only.

python -m benchmarks.scale KITCHEN_FILE ENV COPIES...

Each size is labelled from an empty VANTA_HOME. Every copy has noise of its own, so nothing is found in a cache.
"""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from vanta.datasets.readers import open_dataset
from vanta.datasets.shards import INDEX, dump_index, encode_shard, shard_name

NOISE = 0.001
# The driver's own peak, without that of Ray's processes, which it starts.
DRIVER = """
import atexit, re, sys
from pathlib import Path
from pipeline.cli import main
atexit.register(lambda: print(re.search(r"VmHWM:\\s+(\\d+)", Path("/proc/self/status").read_text())[1]))
main(sys.argv[1:])
"""


def write_copies(file: str, env: str, copies: int, folder: Path) -> None:
    episodes, rng = open_dataset(file).read(), np.random.default_rng(0)
    varies = np.ptp(np.concatenate([episode.observations for episode in episodes]), axis=0) > 0
    folder.mkdir()
    for copy in range(copies):
        noisy = [
            replace(
                own,
                observations=(own.observations + varies * rng.normal(0, NOISE, own.observations.shape)).astype("f4"),
            )
            for own in episodes
        ]
        (folder / shard_name(copy)).write_bytes(encode_shard(noisy))
    (folder / INDEX).write_text(dump_index([list(map(len, episodes))] * copies, env=env))


def main(file: str, env: str, *sizes: str) -> None:
    for copies in map(int, sizes):
        with tempfile.TemporaryDirectory() as scratch:
            data, out, home = (Path(scratch) / name for name in ("data", "run", "home"))
            write_copies(file, env, copies, data)
            command = [sys.executable, "-c", DRIVER, "label", data, "--out", out]
            printed = subprocess.check_output(command, env=os.environ | {"VANTA_HOME": str(home)}, text=True)
            results = json.loads((out / "results.json").read_text())
            print(
                f"{results['dataset']['steps']:,} steps: driver {int(printed.split()[-1]) / 1e6:.2f} GB, "
                f"{results['vlm']['queries']} queries, named {results['segmentation']['named_accuracy']:.3f}, "
                f"seconds {results['seconds']}",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
