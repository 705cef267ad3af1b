from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import onnxruntime
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from minigrid.wrappers import RGBImgPartialObsWrapper

from tests import writers
from tests.conftest import exit_code, results
from tests.runs import make_run
from tests.samples import demonstrations
from vanta import load_agent
from vanta.datasets.episode import Episode
from vanta.datasets.shards import INDEX, decode_shard, dump_index, encode_shard, shard_name
from vanta.envs import open_environment
from vanta.errors import UserError
from vanta.spaces import Spaces
from vanta.vision.kinds import fit_change_detector
from vanta.vision.optics import Optics
from vanta.vision.patches import find_patch_side
from vanta.vision.sight import Sight

DOOR_KEY = "MiniGrid-DoorKey-6x6-v0:pixels"
SHORT = ("--steps", 1000, "--episodes", 20, "--set", "vision.updates=300", "--set", "high.updates=400")


@pytest.fixture(scope="module")
def pixel_run(ray, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pixels")
    assert exit_code("collect", DOOR_KEY, "--episodes", 300, "--out", folder / "data") == 0
    options = ("--vlm", "reference", "--set", "skills.updates=200", *SHORT)
    assert exit_code("run", folder / "data", *options, "--out", folder / "run") == 0
    return folder / "run"


def test_skills_and_a_policy_are_learned_from_pixels(pixel_run, vanta):
    found = results(pixel_run)
    assert {skill["name"] for skill in found["skills"]} == {"pick-up-key", "open-door", "reach-goal"}
    assert found["segmentation"]["boundary_f1"] > 0.95 and found["segmentation"]["named_accuracy"] > 0.95
    assert found["score"] >= 90 and found["mean_return"] > 0.8
    assert vanta.json("evaluate", pixel_run)["score"] == found["score"]


def test_instructions_are_followed_from_pixels(pixel_run, vanta):
    told = vanta.json("evaluate", pixel_run, "--episodes", 10, "--instruct", "pick-up-key, open-door, reach-goal")
    assert told["mean_return"] > 0.9
    agent, view = load_agent(pixel_run), open_environment(DOOR_KEY).make(True).reset(seed=0)[0]
    agent.instruct(["reach-goal", "open-door"])
    running = [(agent.act(view), agent.skill_names[agent.skill])[1] for _ in range(200)]
    assert running.index("open-door") > 20 and running[0] == "reach-goal"


def test_the_agent_refuses_scaled_pictures(pixel_run):
    with pytest.raises(UserError, match="uint8"):
        load_agent(pixel_run).act(np.zeros((56, 56, 3), np.float32))


def test_onnx_runtime_gives_the_agents_actions_from_pixels(pixel_run, tmp_path, vanta):
    vanta.ok("export", pixel_run, "--to", "onnx", "--out", file := tmp_path / "policy.onnx")
    session, agent, env = (
        onnxruntime.InferenceSession(file),
        load_agent(pixel_run),
        open_environment(DOOR_KEY).make(True),
    )
    state = [output.name.removeprefix("next_") for output in session.get_outputs()[1:]]
    rng, skills = np.random.default_rng(0), set()
    for seed in range(3):
        inputs = {own.name: np.zeros(own.shape, "i8" if "int" in own.type else "f4") for own in session.get_inputs()}
        inputs["instruction"] -= 1
        agent.reset()
        observation, done = env.reset(seed=seed)[0], False
        while not done:
            # Heavy noise makes skills fail too. The agent draws for a skill only when it chooses one.
            noise = {name: 8 * rng.gumbel(size=len(inputs[name])).astype("f4") for name in ("noise", "skill_noise")}
            by_size = {len(values): values for values in noise.values()}
            agent._rng = SimpleNamespace(gumbel=lambda size, by_size=by_size: by_size[size])
            action, *carried = session.run(None, inputs | noise | {"observation": observation.astype("f4")})
            inputs.update(zip(state, carried, strict=True))
            assert (action, inputs["skill"]) == (agent.act(observation), agent.skill)
            skills.add(agent.skill)
            observation, _, terminated, truncated, _ = env.step(action)
            done = terminated or truncated
    assert len(skills) == 3


def test_the_pixels_are_those_of_minigrids_own_wrapper():
    environment = open_environment("MiniGrid-ObstructedMaze-1Dlhb-v0:pixels")
    env = environment.make(held_out=False)
    observation, done = env.reset(seed=0)[0], False
    player, wrapper = environment.player(env, "complete", np.random.default_rng(0)), RGBImgPartialObsWrapper(env.env)
    while not done:
        observation, _, done, _, _ = env.step(player(observation))
        assert np.array_equal(observation, wrapper.observation({})["image"])


@pytest.mark.parametrize(
    ("env", "count", "expected"),
    [
        (
            "MiniGrid-ObstructedMaze-1Dlh-v0:pixels",
            40,
            {"open-box", "pick-up-key", "open-door", "put-down", "pick-up-ball"},
        ),
        ("crafter", 12, {"collect-wood", "collect-drink", "place-table", "collect-sapling", "place-plant"}),
    ],
)
def test_each_kind_of_change_is_one_true_event(env, count, expected, monkeypatch):
    monkeypatch.setattr("vanta.vision.kinds.CLUSTER_SAMPLE", 40)  # Half of the toggles, which alternate box and door.
    environment = open_environment(env)
    steps, spaces = demonstrations(environment, count, "mixed" if env == "crafter" else "complete")
    side = find_patch_side(steps.observations[::20])
    assert side == (7 if env == "crafter" else 8)
    detector = fit_change_detector(steps.episodes, steps.episodes, spaces.action_size, side)
    effects = np.concatenate(list(map(detector.effects_of, steps.episodes)))
    truth = np.concatenate([environment.reference_labels(own) or [""] * len(own) for own in steps.episodes])
    tallies = [np.unique(truth[kind > 0], return_counts=True) for kind in effects.T]
    assert expected <= {names[counts.argmax()] for names, counts in tallies if counts.max() >= 0.8 * counts.sum()}


@given(memory=st.integers(0, 3), steps=st.integers(1, 9), discrete=st.booleans())
def test_an_agent_sees_what_training_saw(memory, steps, discrete):
    rng = np.random.default_rng(steps)
    frames, actions = rng.integers(256, size=(steps + 1, 32, 40, 3), dtype=np.uint8), rng.integers(3, size=steps)
    sight = Sight(Optics(Spaces((32, 40, 3), (), 3, discrete), 6, 2, memory, 0)).requires_grad_(False)
    sight.axes.normal_(std=0.1)
    state, whole = sight.blank_state(), sight.features(frames, actions)
    assert whole.shape[1:] == sight.optics.features.observation_shape
    for frame, action, expected in zip(frames, [-1, *actions], whole, strict=True):
        features, state = sight(torch.from_numpy(frame)[None], torch.tensor([action if discrete else -1]), **state)
        assert np.allclose(features[0], expected, atol=0.01)


@given(kind=st.sampled_from(["u1", "f2", "f4", "?"]), lengths=st.lists(st.integers(1, 4), min_size=1, max_size=3))
def test_shards_lose_nothing(kind, lengths):
    rng = np.random.default_rng(0)
    episodes = [
        replace(
            Episode.of(rng.random((length + 1, 2, 3)), rng.integers(5, size=length), rng.random(length), True, False),
            observations=(255 * rng.random((length + 1, 2, 3))).astype(kind),
            truth=rng.random((length, 2)) < 0.5,
        )
        for length in lengths
    ]
    for read, written in zip(decode_shard(encode_shard(episodes)), episodes, strict=True):
        np.testing.assert_equal(vars(read), vars(written))
        assert read.observations.dtype == kind


def test_a_fixed_camera_with_continuous_actions_is_learned_too(tmp_path):
    rng, episodes = np.random.default_rng(0), []
    for _ in range(60):
        places = 14 + rng.uniform(-14, 14, 2) * 0.85 ** np.arange(13)[:, None]
        frames = np.zeros((len(places), 32, 32, 1), np.uint8)
        for frame, (row, column) in zip(frames, places.round().astype(int), strict=True):
            frame[row : row + 4, column : column + 4] = 255
        episodes.append(Episode.of(frames, np.diff(places, axis=0), None, False, True))
    (tmp_path / shard_name(0)).write_bytes(encode_shard(episodes))
    (tmp_path / INDEX).write_text(dump_index([list(map(len, episodes))]))
    run = make_run(tmp_path / "run", tmp_path, {"vision.updates": 150, "low.chunk": 1}, train=True)
    errors = results(run)["held_out"]
    assert errors["action_error"] < 0.7 * errors["constant_action_error"]


def test_a_recording_of_a_few_steps_is_labelled(tmp_path):
    run = make_run(tmp_path / "run", writers.crafter(tmp_path / "episode.npz"), {"vision.updates": 2})
    assert results(run)["skills"]
