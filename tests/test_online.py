"""PPO as a source of data, skills as actions, and fine-tuning."""

import json
import shutil

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st
from ray.rllib.utils.postprocessing.value_predictions import compute_value_targets

import vanta as library
from actors.finetuning import DiscountByDuration
from actors.flat_ppo import train_flat_ppo
from examples.switchboard import Switchboard
from pipeline.finetuning import beside
from tests.conftest import BOARD, results
from tests.runs import make_run
from tests.samples import demonstrations
from tests.test_own_data import LEARNED, recorded
from vanta.envs import open_environment
from vanta.envs.rollout import play
from vanta.errors import UserError
from vanta.online.checkpoints import Checkpoint, Checkpoints, within_bounds
from vanta.online.chooser import Chooser
from vanta.online.skill_env import SkillEnv
from vanta.policies.high_level import HighLevel
from vanta.settings import HighLevelSettings
from vanta.storage import Folder

SIGNPOSTS = "tests.online_envs:Signposts"
GREEN_BOARD = "tests.online_envs:GreenAndBlue"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    steps, _ = demonstrations(count=60)
    return recorded(tmp_path_factory.mktemp("online") / "data.hdf5", steps, steps.rewards)


@pytest.fixture(scope="module")
def board_run(recording):
    return make_run(recording.parent / "run", recording, LEARNED | {"env": BOARD}, train=True)


@pytest.mark.slow
def test_ppo_is_trained_once_and_gives_complete_and_mixed_data(vanta, ray, tmp_path, monkeypatch):
    command = "collect", SIGNPOSTS, "--source", "ppo", "--ppo-steps", 4000, "--episodes", 100
    vanta.ok(*command, "--out", tmp_path / "complete")
    monkeypatch.setattr("pipeline.online_stages._train", lambda *_: pytest.fail("PPO was trained again"))
    vanta.ok(*command, "--quality", "mixed", "--out", tmp_path / "mixed")
    complete, mixed = (json.loads((tmp_path / name / "dataset.json").read_text()) for name in ("complete", "mixed"))
    assert complete["source"] == mixed["source"] == "RLlib PPO"
    assert complete["score"] >= 90 and 10 <= mixed["score"] <= 70
    (last,) = complete["checkpoints"]
    assert 3800 < last["steps"] <= 4000
    assert len(mixed["checkpoints"]) > 3 and mixed["checkpoints"][-1]["steps"] < last["steps"]
    episodes = library.load_dataset(tmp_path / "mixed").read()
    assert np.mean(list(map(open_environment(SIGNPOSTS).score, episodes))) == pytest.approx(mixed["score"])


@pytest.mark.parametrize(
    "env",
    ["tests.online_envs:PaintedSignposts", pytest.param("tests.online_envs:SteeredSignposts", marks=pytest.mark.slow)],
)
def test_ppo_learns_from_pixels_and_with_continuous_actions(ray, env, tmp_path):
    facts = train_flat_ppo(4000, env, 0, Folder.at(tmp_path), lambda steps: None)
    environment, rng = open_environment(env), np.random.default_rng(0)
    world = environment.make(held_out=True)

    def score(checkpoint):
        ppo = Checkpoints(Folder.at(tmp_path), facts["side"], [checkpoint])
        episodes = (play(world, world.reset(seed=seed)[0], ppo.player(0, world, rng)) for seed in range(30))
        return np.mean(list(map(environment.score, episodes)))

    assert score(facts["checkpoints"][0]) <= 30 and score(facts["checkpoints"][-1]) >= 80


@given(st.lists(st.none() | st.floats(-100, 100, allow_subnormal=False), min_size=1, max_size=20))
def test_mixed_checkpoints_come_before_the_best_and_the_last(returns):
    each = [Checkpoint(steps, value) for steps, value in enumerate([None, *returns])]
    trained = Checkpoints(Folder.at("."), 0, each)
    mixed = trained.of_quality("mixed").each
    assert mixed and mixed == each[: len(mixed)] and each[-1] not in mixed
    if max(trained.returns) - min(trained.returns) > 1e-6:
        assert max(trained.returns) not in [own.training_return for own in mixed]


def test_actions_are_stretched_to_the_bounds_that_exist():
    space = gym.spaces.Box(np.float32([0, 0, -np.inf]), np.float32([10, 10, np.inf]))
    assert within_bounds(np.array([0.5, 3.0, 3.0]), space).tolist() == [7.5, 10, 3]


def test_skills_as_actions_replay_the_agents_own_episode(board_run):
    skills, agent, world = (
        SkillEnv.load(board_run, BOARD, 0.9),
        library.load_agent(board_run),
        Switchboard().make(False),
    )
    agent.reset(4)
    episode = play(world, world.reset(seed=3)[0], agent.act)
    skills.reset(seed=3)
    chosen, ended = [], False
    while not ended:
        *_, terminated, truncated, info = skills.step(None)
        chosen.append(info["skill"])
        ended = terminated or truncated
    situation, _ = skills.reset(seed=3)
    for skill in chosen:
        assert situation in skills.observation_space and situation["action_mask"][skill]
        start = int(situation["steps"][0])
        situation, reward, *_, info = skills.step(skill)
        paid = episode.rewards[start : start + info["duration"]]
        assert reward == pytest.approx(paid @ 0.9 ** np.arange(len(paid)))
    assert len(chosen) >= 2 and episode.rewards.sum() == 2 and situation["steps"] == len(episode)
    assert np.array_equal(skills.world.unwrapped.state, episode.observations[-1])
    with pytest.raises(UserError, match="numbered from 0"):
        skills.step(-1)


@pytest.mark.filterwarnings("ignore:.*Box observation space")
def test_skills_as_actions_pass_gymnasiums_check(board_run):
    check_env(SkillEnv.load(board_run, BOARD), skip_render_check=True)


def test_rllib_discounts_each_skill_by_its_duration():
    """Skills of 2 and 5 steps end an episode. One of 3 steps is cut off by the batch's end, where the value is 8."""
    clock, ends = torch.tensor([[0.0], [2], [7], [0], [3]]), torch.tensor([False, True, False, False, False])
    batch = DiscountByDuration(0.5)(batch={"policy": {"obs": {"steps": clock}, "terminateds": ends}})["policy"]
    values, rewards, cuts = np.array([[9, 9, 9, 9, 8], [0, 1, 0, 0, 0], [0, 0, 0, 1, 0]], np.float32)
    targets = compute_value_targets(values, rewards, batch["terminateds"].numpy(), cuts, 1.0, 1.0)
    assert targets[[0, 1, 3]] == pytest.approx([0.25, 1, 1])


@pytest.mark.parametrize("draws", [False, True])
def test_the_stored_high_level_ranks_skills_as_ppos_actor_does(draws):
    torch.manual_seed(0)
    high = HighLevel(4, 6, 3, HighLevelSettings(proposals="state", proposal_threshold=0.8))
    features, levels, previous = torch.randn(200, 6), 3 * torch.randn(200, 3), torch.randint(5, (200,))
    mask = high.proposed(features, previous)
    situations = {"features": features, "levels": levels, "previous": previous[:, None], "action_mask": mask}
    situations |= {"failures": torch.zeros(200, 4), "steps": torch.zeros(200, 1)}

    def favourites():
        return high.preferences(features, levels, previous).argmax(1) if draws else high(features, levels, previous)

    chooser, offline = Chooser(high, draws, situations), favourites()
    chances = chooser.choices(situations).softmax(1)
    assert chances.argmax(1).equal(offline) and not mask.all() and not chances[~mask].any()
    assert chances[mask.sum(1) > 1].amax(1).mean().item() == pytest.approx(0.7, abs=0.03)
    for change in chooser.changes:
        torch.nn.init.normal_(change)
    high.q.load_state_dict(chooser.q_weights())
    assert chooser.choices(situations).argmax(1).equal(favourites()) and not favourites().equal(offline)


def test_finetuning_learns_targets_that_the_data_did_not_pay(vanta, ray, board_run):
    before, out = contents(board_run), board_run.parent / "run-finetuned"
    vanta.ok("finetune", board_run, "--env", GREEN_BOARD, "--steps", 6000)
    found = results(out)
    assert found["finetuning"]["score_before"] <= 50 and found["score"] >= 90
    assert found["finetuning"]["environment_steps"] == 6000
    assert contents(board_run) == before
    assert vanta.json("evaluate", out)["episode_scores"] == found["episode_scores"]
    old, new = (library.load_agent(run)._policy.state_dict() for run in (board_run, out))
    assert {name.rsplit(".", 2)[0] for name in old if not old[name].equal(new[name])} == {"high.q"}
    vanta.ok("export", out, "--to", "csv", "--out", out.parent / "labels.csv")
    assert "score before" in (out / "report.html").read_text()
    vanta.ok("finetune", board_run, "--env", GREEN_BOARD, "--steps", 6000)
    assert "fine-tuning" in results(out)["reused_stages"]
    assert "another run" in vanta.refused("finetune", board_run, "--steps", 6000)


def test_what_cannot_be_finetuned_is_refused(vanta, board_run, recording, tmp_path):
    def run(name, settings, train=True):
        return make_run(tmp_path / name, recording, settings | {"low.updates": 5}, train)

    assert "finished `vanta run`" in vanta.refused("finetune", tmp_path / "nothing")
    assert "no policy" in vanta.refused("finetune", run("labels", {"env": BOARD}, train=False))
    assert "--env" in vanta.refused("finetune", run("no-env", {}))
    for method in ("flat", "bc"):
        assert "no skills" in vanta.refused("finetune", run(method, {"env": BOARD, "method": method}))
    assert "other observations" in vanta.refused("finetune", board_run, "--env", SIGNPOSTS)
    for out in (board_run, board_run / "policy", board_run.parent):
        assert "overlaps" in vanta.refused("finetune", board_run, "--out", out, "--overwrite")
    damaged = shutil.copytree(board_run, tmp_path / "damaged")
    (damaged / "results.json").write_text('{"format_version": 1}')
    assert "results.json" in vanta.refused("finetune", damaged)
    assert "--source ppo" in vanta.refused("collect", BOARD, "--ppo-steps", 5000, "--out", tmp_path / "data")
    assert not list(tmp_path.glob("*-finetuned"))


def test_the_default_folder_is_beside_the_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert beside(".") == f"{tmp_path}-finetuned"
    assert beside("s3://bucket/run/?region=x") == "s3://bucket/run-finetuned?region=x"
