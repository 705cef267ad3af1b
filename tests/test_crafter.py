import json
import os
import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import crafter
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from pipeline import collection
from pipeline.workers import OwnProcess
from tasks import collect
from tests import writers
from vanta import load_dataset
from vanta.datasets.episode import Episode
from vanta.envs import open_environment
from vanta.envs.crafter import ACHIEVEMENTS
from vanta.envs.crafter_camera import BLACK, WHITE, _page, read_frame
from vanta.envs.crafter_game import RepeatableGame
from vanta.envs.crafter_player import Sight
from vanta.skills.vocabulary import read_skills

CRAFTER = open_environment("crafter")


@cache
def played(quality, episodes):
    return list(collect.demonstrations(range(episodes), "crafter", quality, 0))


def official_score(episodes):
    return CRAFTER.overall([], list(map(CRAFTER.achievements, episodes)))["score"]


def test_the_adapter_is_a_gymnasium_env():
    check_env(CRAFTER.make(False), skip_render_check=True)


def test_frames_rewards_and_achievements_are_the_stock_games(tmp_path):
    """Through a night and a sleep, to the death, and by way of the game's own recorder."""
    episode = played("complete", 4)[0]
    assert len(episode) > 220 and "wake-up" in CRAFTER.achievements(episode)
    stock = crafter.recorder.EpisodeRecorder(RepeatableGame(seed=collect.episode_seed("collection", 0, 0)), tmp_path)
    stock.reset()
    for action in episode.actions:
        stock.step(action)
    dataset = load_dataset(tmp_path)
    (recorded,) = dataset.read()
    for field in ("observations", "rewards", "truth", "terminated", "truncated"):
        assert np.array_equal(getattr(episode, field), getattr(recorded, field)), field
    assert episode.terminated and dataset.env == "crafter"


@pytest.mark.parametrize("corner", [(0, 0), (63, 62)])
def test_the_edge_of_the_world_is_drawn_as_the_stock_game_draws_it(corner):
    stock, env = crafter.Env(seed=1), CRAFTER.make(False)
    stock.reset(), env.reset(seed=1)
    for game in stock, env._game:
        game._world.move(game._player, corner)
    assert np.array_equal(stock.step(0)[0], env.step(0)[0])


def test_the_step_cap_truncates():
    env = CRAFTER.make(False)
    env.reset(seed=0)
    env._game._step = 9998
    assert [env.step(0)[2:4] for _ in range(2)] == [(False, False), (False, True)]


def test_another_process_plays_the_same_episodes():
    script = (
        "from tasks.collect import demonstrations\n"
        "print([int(own.observations.sum()) for own in demonstrations(range(1, 4), 'crafter', 'complete', 0)])"
    )
    output = subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": "7"})
    assert json.loads(output) == [episode.observations.sum() for episode in played("complete", 4)[1:]]


def test_the_score_is_a_geometric_mean_of_success_rates():
    overall = CRAFTER.overall([2, 1], [["collect-wood", "wake-up"], ["collect-wood"]])
    assert overall["score"] == pytest.approx((101 * 51) ** (1 / 22) - 1)
    assert [overall["success_rates"][name] for name in ("collect-wood", "wake-up", "eat-cow")] == [100, 50, 0]
    assert CRAFTER.overall([22], [ACHIEVEMENTS])["score"] == pytest.approx(100)


def test_every_rise_of_a_counter_ends_a_reference_segment():
    truth = np.zeros((6, 22), bool)
    for step, name in (1, "collect-wood"), (2, "place-table"), (4, "collect-wood"):
        truth[step, ACHIEVEMENTS.index(name)] = True
    episode = Episode(np.zeros(7), np.zeros(6), np.zeros(6), True, False, truth=truth)
    assert CRAFTER.reference_labels(episode) == ["collect-wood"] * 2 + ["place-table"] + ["collect-wood"] * 3
    assert CRAFTER.score(episode) == 2
    assert CRAFTER.reference_labels(replace(episode, truth=None)) is None


def test_every_set_of_descriptions_names_the_achievements():
    files = list((Path(__file__).parents[1] / "benchmarks/descriptions").glob("crafter-*.yaml"))
    assert len(files) == 4
    for skills in CRAFTER.skills, *map(read_skills, files):
        assert tuple(skill.name for skill in skills) == ACHIEVEMENTS


def test_the_faced_tile_and_the_inventory_are_read_from_pixels_by_day_and_night():
    env = CRAFTER.make(False)
    env.reset(seed=collect.episode_seed("collection", 0, 0))
    for action in played("complete", 4)[0].actions:
        reading = read_frame(env.step(action)[0])
        cells, held, _ = env.on_screen()
        assert (reading.faced, reading.held) == (Sight(cells).faced, held)


@pytest.mark.parametrize(
    ("skill", "pages"),
    [
        ("collect-wood", [("tree", WHITE), ("wood", BLACK)]),
        ("place-table", [("table", WHITE)]),
        ("make-wood-pickaxe", [("wood_pickaxe", BLACK)]),
        ("defeat-zombie", [("zombie", WHITE)]),
        ("wake-up", [("player-sleep", WHITE)]),
    ],
)
def test_close_ups_show_what_the_last_action_did(skill, pages):
    episode = next(own for own in played("complete", 4) if skill in CRAFTER.achievements(own))
    stop = episode.truth[:, ACHIEVEMENTS.index(skill)].argmax() + 1
    assert np.array_equal(CRAFTER.pictures(episode.observations, 0, stop), [_page(*page) for page in pages])


def test_mixed_play_spans_weak_and_able_episodes():
    scores = list(map(CRAFTER.score, played("mixed", 12)))
    assert min(scores) <= 4 and max(scores) >= 9
    assert 5 < official_score(played("mixed", 12)) < 15 and official_score(played("complete", 4)) > 20


def test_the_player_knows_nothing_beyond_the_screen():
    env = CRAFTER.make(False)
    observation, _ = env.reset(seed=3)
    world = env._game._world
    for step in range(60):
        action = CRAFTER.player(env, "complete", np.random.default_rng(step))(observation)
        (x, y), materials = env._game._player.pos, world._mat_map
        world._mat_map = np.full_like(materials, world._mat_ids["tree"])
        world._mat_map[x - 4 : x + 5, y - 3 : y + 4] = materials[x - 4 : x + 5, y - 3 : y + 4]
        assert CRAFTER.player(env, "complete", np.random.default_rng(step))(observation) == action
        world._mat_map = materials
        observation = env.step(action)[0]


def test_a_collected_dataset_has_small_shards_and_the_official_score(tmp_path, monkeypatch):
    for module in collect, collection:
        monkeypatch.setattr(module, "SHARD_BYTES", 3_000_000)
    facts = collection.collect("crafter", "mixed", 5, 0, tmp_path, False, OwnProcess())
    index, expected = json.loads((tmp_path / "dataset.json").read_text()), played("mixed", 12)[:5]
    assert facts["score"] == index["score"] == official_score(expected) and len(index["success_rates"]) == 22
    assert all(sum(lengths[:-1]) * 64 * 64 * 3 < 3_000_000 for lengths in index["episode_lengths"])
    for stored, episode in zip(load_dataset(tmp_path).read(), expected, strict=True):
        assert np.array_equal(stored.observations, episode.observations)
        assert np.array_equal(stored.truth, episode.truth)


@pytest.mark.parametrize("prefix", ["achievement_", "achivement_"])
def test_a_recordings_counters_become_its_truth(prefix, tmp_path):
    counters = {prefix + name: np.zeros(4, int) for name in crafter.constants.achievements}
    path = writers.crafter(tmp_path / "episode.npz", **counters | {prefix + "eat_cow": np.array([0, 1, 1, 2])})
    assert np.argwhere(load_dataset(path).read()[0].truth).tolist() == [
        [step, ACHIEVEMENTS.index("eat-cow")] for step in (0, 2)
    ]


def test_other_recordings_imply_no_environment_and_no_truth(tmp_path):
    dataset = load_dataset(writers.crafter(tmp_path / "episode.npz", image=np.zeros((4, 96, 96, 3), np.uint8)))
    assert dataset.env is None and dataset.read()[0].truth is None
