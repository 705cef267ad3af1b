"""A Minari dataset, with each step's skill in `infos`."""

import re
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from vanta.envs import open_environment
from vanta.exports.run import FinishedRun, LabelledEpisode
from vanta.extras import require_extra
from vanta.spaces import Spaces

DEFAULT_ID = "skills-v0"


def write(run: FinishedRun, path: Path) -> None:
    require_extra("minari")
    import minari
    from minari.dataset.minari_storage import MinariStorage

    episodes = list(run.episodes())
    path.mkdir()
    storage = MinariStorage.new(path / "data", *_spaces(run, episodes), jpeg_encoding=False)
    storage.update_episodes(map(_buffer, episodes))
    storage.update_episode_metadata(
        {"source_episode": own.number, "has_last_observation": own.episode.has_last_observation} for own in episodes
    )
    dataset_id = path.name if re.fullmatch(r"[-\w]+-v\d+", path.name) else DEFAULT_ID
    storage.update_metadata(
        {"dataset_id": dataset_id, "minari_version": minari.__version__, "skill_names": run.skill_names}
    )


def _spaces(run: FinishedRun, episodes: list[LabelledEpisode]) -> tuple[gym.Space[Any], gym.Space[Any]]:
    if run.env:
        env = open_environment(run.env).make(held_out=True)
        return env.observation_space, env.action_space
    spaces = Spaces.guess([own.episode for own in episodes])
    shape = spaces.observation_shape
    observations = gym.spaces.Box(0, 255, shape, np.uint8) if spaces.pixels else gym.spaces.Box(-np.inf, np.inf, shape)
    if spaces.discrete:
        return observations, gym.spaces.Discrete(spaces.action_size)
    return observations, gym.spaces.Box(-np.inf, np.inf, (spaces.action_size,))


def _buffer(own: LabelledEpisode) -> Any:
    from minari.data_collector import EpisodeBuffer

    terminations, truncations = own.end_flags
    return EpisodeBuffer(
        observations=own.episode.observations,
        actions=own.episode.actions,
        rewards=own.episode.rewards,
        terminations=terminations,
        truncations=truncations,
        infos={"skill": np.append(own.skills, own.skills[-1])},  # Minari keeps an info for each observation.
    )
