"""Runs in LeRobot's environment, and knows nothing of vanta.

python consumer.py record FOLDER EPISODES.npz
python consumer.py read FOLDER SUBTASKS.json
"""

import json
import sys
from pathlib import Path

import numpy as np
from lerobot.datasets.language_render import active_at
from lerobot.datasets.lerobot_dataset import LeRobotDataset

NAME = "local/check"


def record(folder: str, file: str) -> None:
    arrays = dict(np.load(file))
    episodes = arrays.pop("episode")
    features = {
        key: {"dtype": "video" if rows.ndim == 4 else "float32", "shape": rows.shape[1:], "names": None}
        for key, rows in arrays.items()
    }
    dataset = LeRobotDataset.create(NAME, 30, features, folder, video_backend="pyav", encoder_threads=1)
    for episode in np.unique(episodes):
        for row in np.flatnonzero(episodes == episode):
            dataset.add_frame({key: rows[row] for key, rows in arrays.items()} | {"task": "push two sliders"})
        dataset.save_episode()
    dataset.finalize()


def read(folder: str, file: str) -> None:
    """Load every frame with its pictures, and write each one's subtask, as LeRobot resolves it."""
    dataset = LeRobotDataset(NAME, folder, video_backend="pyav")
    subtasks = []
    for index in range(len(dataset)):
        frame = dataset[index]
        active = active_at(float(frame["timestamp"]), persistent=frame["language_persistent"], style="subtask")
        subtasks.append(active and active["content"])
    Path(file).write_text(json.dumps(subtasks))


if __name__ == "__main__":
    {"record": record, "read": read}[sys.argv[1]](*sys.argv[2:])
