"""From a recorded camera to initial segments."""

from typing import Any

from pipeline.config import Config
from pipeline.store import Stage, StageStore
from pipeline.workers import Workers
from tasks.video import write_features, write_video_effects
from vanta.datasets.shards import Shards
from vanta.storage import Folder
from vanta.video.features import usual_stride
from vanta.video.footage import Recording
from vanta.vlm.cache import folder_stamp

FRAMES_A_TASK = 500


def watch_video(
    config: Config, key: object, recording: Recording, shards: Shards, store: StageStore, workers: Workers
) -> Stage:
    """The stage that holds each step's hindsight. `key` stands for the shards and the recording."""
    settings, episodes = config.data, range(len(recording.numbers))
    lengths = list(map(recording.length, episodes))
    stride = settings.frame_stride or usual_stride(lengths)

    def embed(folder: Folder) -> None:
        each = max(FRAMES_A_TASK * stride * len(lengths) // sum(lengths), 1)
        jobs = [episodes[first : first + each] for first in episodes[::each]]
        workers.map("image features", write_features, jobs, recording, stride, settings.image_model, folder)

    features = store.get(
        "image-features", [key, stride, settings.image_model, folder_stamp(settings.image_model)], embed
    )

    def segment(folder: Folder) -> dict[str, Any]:
        shared = features.folder, stride, settings.gripper, config.skills.cut_at, folder
        return workers.map("initial segments", write_video_effects, [shards], *shared)[0]

    found = store.get("video-effects", [features.key, settings.gripper, config.skills.cut_at], segment)
    cue = "the gripper's holds" if found.facts["gripper"] else "lasting changes in the picture, with no gripper"
    events = found.facts["events"]
    seen = f"{events} events, from {cue}" if events else "nothing is held or changes, so there are no skills to name"
    workers.say(f"Camera {recording.camera}: {seen}")
    return found
