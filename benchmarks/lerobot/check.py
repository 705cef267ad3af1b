"""LeRobot records a dataset, vanta labels and exports it, and LeRobot reads the subtasks. `make check-lerobot` runs it.

python -m benchmarks.lerobot.check PYTHON [DATASET]
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from examples.switchboard import Switchboard
from pipeline.export import export_run
from tests.runs import make_run
from tests.samples import demonstrations
from vanta import load_dataset, read_segments

EPISODES = 8


def main(python: str, dataset: str | None = None) -> None:
    with TemporaryDirectory() as name:
        scratch = Path(name)
        os.environ.update(VANTA_HOME=name, HF_HOME=name, HF_HUB_OFFLINE="1", HF_DATASETS_OFFLINE="1")

        def lerobot(*arguments: str | Path) -> None:
            subprocess.run([python, Path(__file__).with_name("consumer.py"), *arguments], check=True)

        if not dataset:
            dataset = str(scratch / "recorded")
            lerobot("record", dataset, _write_demonstrations(scratch / "episodes.npz"))
        # Some episodes stay unlabelled, and must load too.
        run = make_run(scratch / "run", dataset, {"data.fraction": 0.75})
        export_run(run, "lerobot", scratch / "labelled", None, overwrite=False)
        lerobot("read", scratch / "labelled", scratch / "subtasks.json")
        found, wanted = json.loads((scratch / "subtasks.json").read_text()), _names_by_step(run, dataset)
    right = sum(own == other for own, other in zip(found, wanted, strict=True))
    print(
        f"LeRobot finds the run's label on {right} of {len(wanted)} frames: {', '.join(sorted(map(str, set(found))))}"
    )
    sys.exit(right != len(wanted))


def _write_demonstrations(file: Path) -> Path:
    steps, _ = demonstrations(count=EPISODES)
    states = steps.observations[steps.row]
    frames = np.stack([Switchboard().frame(state)[::2, ::2] for state in states])
    arrays = {"observation.state": states, "observation.images.top": frames, "action": steps.actions}
    np.savez(file, episode=steps.episode, **arrays)
    return file


def _names_by_step(run: Path, dataset: str) -> list[str | None]:
    names: list[list[str | None]] = [[None] * length for length in load_dataset(dataset).lengths]
    for row in read_segments(run).to_pylist():
        names[row["episode"]][row["start"] : row["stop"]] = [row["name"]] * (row["stop"] - row["start"])
    return [name for episode in names for name in episode]


if __name__ == "__main__":
    main(*sys.argv[1:])
