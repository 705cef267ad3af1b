"""Writes episodes in other tools' formats. An episode here is T+1 `arm` and `box` rows, T actions and T rewards."""

import io
import json

import av
import gymnasium as gym
import h5py
import minari
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_storage import MinariStorage
from PIL import Image

from tests.conftest import KITCHEN_DATA
from tests.samples import write_d4rl


def format_sample(name):
    path = KITCHEN_DATA.parent / "formats" / name
    if not path.exists():
        pytest.skip(f"{name} is not in $VANTA_TEST_DATA/formats")
    return path


def random_episodes(*lengths):
    rng = np.random.default_rng(0)
    return [
        {
            "arm": rng.random((length + 1, 2), np.float32),
            "box": rng.random((length + 1, 3), np.float32),
            "actions": rng.random((length, 2), np.float32),
            "rewards": rng.random(length, np.float32),
        }
        for length in lengths
    ]


def states(episode):
    return np.hstack([episode["arm"], episode["box"]])


def last_step(episode):
    return np.arange(len(episode["actions"])) == len(episode["actions"]) - 1


def flat_arrays(episodes):
    return {
        "observations": np.concatenate([states(episode)[:-1] for episode in episodes]),
        "next_observations": np.concatenate([states(episode)[1:] for episode in episodes]),
        "terminals": np.concatenate(list(map(last_step, episodes))),
        **{key: np.concatenate([episode[key] for episode in episodes]) for key in ("actions", "rewards")},
    }


def d4rl(path, episodes):
    return write_d4rl(path, **flat_arrays(episodes))


def robomimic(path, episodes):
    with h5py.File(path, "w") as file:
        for number, episode in enumerate(episodes):
            demo = file.create_group(f"data/demo_{number}")
            demo.update(actions=episode["actions"], rewards=episode["rewards"], dones=last_step(episode))
            for key in ("arm", "box"):
                demo[f"obs/{key}"], demo[f"next_obs/{key}"] = episode[key][:-1], episode[key][1:]
            demo["obs/camera"] = np.zeros((len(episode["actions"]), 32, 32, 3), np.uint8)
    return path


def box(*shape):
    return gym.spaces.Box(-np.inf, np.inf, shape)


def minari_folder(path, space, observations, episodes, data_format="hdf5", **metadata):
    path.mkdir(parents=True)
    storage = MinariStorage.new(path / "data", space, box(*episodes[0]["actions"].shape[1:]), data_format=data_format)
    storage.update_episodes(
        EpisodeBuffer(
            None, None, None, seen, own["actions"], own["rewards"], last_step(own), ~np.isfinite(own["rewards"])
        )
        for seen, own in zip(observations, episodes, strict=True)
    )
    storage.update_metadata({"dataset_id": "sample-v0", "minari_version": minari.__version__, **metadata})
    return path


def minari_dicts(path, episodes, data_format="hdf5"):
    space = gym.spaces.Dict(arm=box(2), box=box(3), mission=gym.spaces.Text(9))
    observations = [{"arm": own["arm"], "box": own["box"], "mission": ["go"] * len(own["arm"])} for own in episodes]
    return minari_folder(path, space, observations, episodes, data_format)


def lerobot(path, episodes, version="v2.1"):
    packed = version == "v3.0"
    data_path = "file-{file_index:03d}" if packed else "episode_{episode_index:06d}"
    shapes = {"observation.arm": 2, "observation.box": 3, "action": episodes[0]["actions"].shape[1], "next.reward": 1}
    features = {key: {"dtype": "float32", "shape": [size]} for key, size in shapes.items()}
    info = {"codebase_version": version, "chunks_size": 1000, "data_path": f"data/chunk-000/{data_path}.parquet"}
    for folder in ("data/chunk-000", "meta/episodes/chunk-000"):
        (path / folder).mkdir(parents=True)
    (path / "meta/info.json").write_text(json.dumps(info | {"features": features}))
    # The ids skip numbers, as they do after episodes were deleted.
    index = [{"episode_index": 2 * number, "length": len(own["actions"])} for number, own in enumerate(episodes)]
    files = {}
    for number, (row, own) in enumerate(zip(index, episodes, strict=True)):
        columns = {
            "observation.arm": list(own["arm"][:-1]),
            "observation.box": list(own["box"][:-1]),
            "action": list(own["actions"]),
            "next.reward": own["rewards"],
            "next.done": last_step(own),
            "timestamp": np.arange(row["length"], dtype=np.float32) / 10,
            "episode_index": np.full(row["length"], row["episode_index"]),
        }
        files.setdefault(info["data_path"].format(file_index=number // 2, **row), []).append(pa.table(columns))
    for name, tables in files.items():
        pq.write_table(pa.concat_tables(tables, promote_options="default"), path / name)
    if packed:
        rows = [row | {"data/chunk_index": 0, "data/file_index": number // 2} for number, row in enumerate(index)]
        pq.write_table(pa.Table.from_pylist(rows), path / "meta/episodes/chunk-000/file-000.parquet")
    else:
        (path / "meta/episodes.jsonl").write_text("\n".join(map(json.dumps, index)))
    return path


def write_video(path, frames, **options):
    """At ten frames a second, with key frames far apart and frames stored out of order."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", options=options) as file:
        size = {"width": frames[0].shape[1], "height": frames[0].shape[0]}
        stream = file.add_stream("libx264", 10, {"crf": "12", "g": "12", "bf": "2", "threads": "1"}, **size)
        for frame in frames:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(frame)))
        file.mux(stream.encode())


def add_camera(path, name, films, dtype="video"):
    """Give a LeRobot dataset a camera, from T frames for each episode. Version 3 packs them into one video."""
    info = json.loads((path / "meta/info.json").read_text())
    packed = info["codebase_version"] == "v3.0"
    info["features"][name] = {"dtype": dtype, "shape": [64, 64, 3]}
    info["video_path"] = "videos/{video_key}/" + ("{file_index}" if packed else "{episode_index}") + ".mp4"
    (path / "meta/info.json").write_text(json.dumps(info | {"fps": 10}))
    if dtype == "image":
        cells = iter({"bytes": _png(frame), "path": None} for film in films for frame in film)
        for file in sorted(path.glob("data/*/*")):
            table = pq.read_table(file)
            pq.write_table(table.append_column(name, pa.array([next(cells) for _ in range(len(table))])), file)
    elif packed and films:
        write_video(path / f"videos/{name}/0.mp4", np.concatenate(films))
        index, edges = path / "meta/episodes/chunk-000/file-000.parquet", np.cumsum([0, *map(len, films)]) / 10
        table = pq.read_table(index).append_column(f"videos/{name}/from_timestamp", [edges[:-1]])
        pq.write_table(table.append_column(f"videos/{name}/to_timestamp", [edges[1:]]), index)
    else:
        for number, film in enumerate(films):
            write_video(path / f"videos/{name}/{2 * number}.mp4", film)
    return path


def _png(frame):
    Image.fromarray(frame).save(content := io.BytesIO(), "PNG")
    return content.getvalue()


def crafter(path, steps=3, died=True, **changes):
    rows = np.arange(steps + 1)
    arrays = {
        "image": np.broadcast_to(rows[:, None, None, None], (steps + 1, 64, 64, 3)).astype(np.uint8),
        "action": rows,
        "reward": rows / 2,
        "done": rows == steps,
        "discount": 1.0 - died * (rows == steps),
    }
    np.savez_compressed(path, **arrays | changes)
    return path
