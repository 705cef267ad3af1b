import csv
import json
import shutil
import subprocess
import sys

import minari
import numpy as np
import onnxruntime
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch

from examples.switchboard import Switchboard
from tests import writers
from tests.conftest import BOARD, results, segments
from tests.runs import make_run
from tests.samples import demonstrations
from vanta import load_agent, load_dataset, read_segments
from vanta.datasets.readers import content_hash
from vanta.datasets.shards import INDEX, dump_index, encode_shard, shard_name
from vanta.envs import open_environment
from vanta.envs.rollout import play
from vanta.exports import minari as minari_export
from vanta.exports import rllib
from vanta.exports.onnx_step import StepGraph
from vanta.exports.run import FinishedRun
from vanta.policies.storage import load_policy
from vanta.storage import Folder

GRID = "MiniGrid-DoorKey-5x5-v0"


@pytest.fixture(scope="module")
def board_episodes():
    return [
        {"arm": own.observations[:, :2], "box": own.observations[:, 2:], "actions": own.actions, "rewards": own.rewards}
        for own in demonstrations(count=20)[0].episodes
    ]


@pytest.fixture(scope="module")
def board_file(board_episodes, tmp_path_factory):
    return writers.d4rl(tmp_path_factory.mktemp("board") / "data.hdf5", board_episodes)


@pytest.fixture(scope="module")
def board_run(board_file, tmp_path_factory):
    return make_run(tmp_path_factory.mktemp("run"), board_file, {"env": BOARD, "data.fraction": 0.7}, train=True)


def collected(folder, env, count):
    episodes = demonstrations(open_environment(env), count, "complete")[0].episodes
    folder.mkdir(exist_ok=True)
    (folder / shard_name(0)).write_bytes(encode_shard(episodes))
    (folder / INDEX).write_text(dump_index([list(map(len, episodes))], env=env))
    return folder


@pytest.fixture(scope="module")
def grid_run(tmp_path_factory):
    return make_run(tmp_path_factory.mktemp("run"), collected(tmp_path_factory.mktemp("grid"), GRID, 12), train=True)


def labels(run, column="skill"):
    """For each episode that the run used, one label a step."""
    found = {}
    for row in segments(run):
        found.setdefault(row["episode"], []).extend([row[column]] * (row["stop"] - row["start"]))
    return found


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_csv_holds_the_segments_and_no_formula(board_run, tmp_path, vanta):
    run = shutil.copytree(board_run, tmp_path / "run")
    table = read_segments(run)
    names = ["=1+1", 'a "b",\nç', *table["name"].to_pylist()[2:]]
    pq.write_table(table.set_column(4, "name", pa.array(names)), run / "segments.parquet")
    vanta.ok("export", run, "--to", "csv", "--out", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["name"] for row in rows] == ["'=1+1", *names[1:]]
    assert [int(row["stop"]) for row in rows] == table["stop"].to_pylist()


def test_minari_reads_the_episodes_that_the_run_used(board_run, board_episodes, tmp_path, monkeypatch, vanta):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    vanta.ok("export", board_run, "--to", "minari", "--out", tmp_path / "board-v0")
    dataset = minari.load_dataset("board-v0", download=False)
    assert (dataset.spec.dataset_id, len(dataset)) == ("board-v0", 14)
    assert dataset.storage.metadata["skill_names"] == [skill["name"] for skill in results(board_run)["skills"]]
    sources = [facts["source_episode"] for facts in dataset.storage.get_episode_metadata(range(14))]
    assert sources == list(labels(board_run))
    for episode, (number, skills) in zip(dataset, labels(board_run).items(), strict=True):
        np.testing.assert_array_equal(episode.observations, writers.states(board_episodes[number]))
        np.testing.assert_array_equal(episode.actions, board_episodes[number]["actions"])
        np.testing.assert_array_equal(episode.terminations, writers.last_step(board_episodes[number]))
        assert episode.infos["skill"][:-1].tolist() == skills


def test_a_grid_survives_the_round_trip_through_minari(grid_run, tmp_path, vanta):
    vanta.ok("export", grid_run, "--to", "minari", "--out", tmp_path / "out")
    env = open_environment(GRID).make(held_out=True)
    assert minari.MinariDataset(tmp_path / "out/data").action_space == env.action_space
    assert load_dataset(tmp_path / "out").read()[0].observations[0] in env.observation_space


def test_rllib_rows_are_transitions(board_run, board_episodes, tmp_path, monkeypatch, vanta):
    monkeypatch.setattr(rllib, "ROW_GROUP_BYTES", 5000)
    vanta.ok("export", board_run, "--to", "rllib", "--out", tmp_path / "out")
    rows, used = pq.read_table(tmp_path / "out").to_pydict(), labels(board_run)
    arrays = writers.flat_arrays([board_episodes[number] for number in used])
    columns = {"obs": "observations", "new_obs": "next_observations", "terminateds": "terminals"}
    for column in ("actions", "rewards", *columns):
        np.testing.assert_array_equal(rows[column], arrays[columns.get(column, column)])
    assert rows["skill"] == [skill for own in used.values() for skill in own] and not any(rows["truncateds"])


def test_a_one_step_episode_is_labelled_trained_on_and_exported(board_episodes, tmp_path, vanta):
    short = {key: rows[: 1 + (key in ("arm", "box"))] for key, rows in board_episodes[0].items()}
    data = writers.d4rl(tmp_path / "data", [short, *board_episodes[:5]])
    run = make_run(tmp_path / "run", data, {"low.updates": 20}, train=True)
    assert len(labels(run)[0]) == 1
    for to in "minari", "rllib":
        vanta.ok("export", run, "--to", to, "--out", tmp_path / to)
    assert load_dataset(tmp_path / "minari").lengths == load_dataset(data).lengths
    assert pq.read_table(tmp_path / "rllib")["episode"].to_pylist()[:2] == [0, 1]


def test_pictures_stay_pictures_in_minari(tmp_path):
    source = load_dataset(data := writers.crafter(tmp_path / "episode.npz"))
    pq.write_table(pa.table({"episode": [0], "start": [0], "stop": [3], "skill": [0]}), tmp_path / "segments.parquet")
    minari_export.write(FinishedRun(tmp_path, ["walk"], None, str(data), None, content_hash(source)), tmp_path / "out")
    dataset = minari.MinariDataset(tmp_path / "out/data")
    assert dataset.observation_space.dtype == dataset[0].observations.dtype == np.uint8
    np.testing.assert_array_equal(dataset[0].observations, source.read()[0].observations)


def subtasks_by_index(out, frames):
    names = pd.read_parquet(out / "meta/subtasks.parquet")
    return [None if frame["subtask_index"] < 0 else names.iloc[frame["subtask_index"]].name for frame in frames]


def subtasks_by_time(out, frames):
    """LeRobot's rule: the latest subtask that does not start after the frame."""
    begun = [
        [row for row in frame["language_persistent"] if row["timestamp"] <= frame["timestamp"]] for frame in frames
    ]
    return [rows[-1]["content"] if rows and rows[-1]["style"] == "subtask" else None for rows in begun]


@pytest.mark.parametrize(("version", "subtasks"), [("v2.1", subtasks_by_index), ("v3.0", subtasks_by_time)])
def test_a_lerobot_copy_has_a_subtask_for_each_frame(version, subtasks, board_episodes, tmp_path, vanta):
    data, out = writers.lerobot(tmp_path / "data", board_episodes, version), tmp_path / "out"
    (data / "README.md").write_text("kept")
    before, run = contents(data), make_run(tmp_path / "run", data, {"data.fraction": 0.5})
    vanta.ok("export", run, "--to", "lerobot", "--out", out)
    assert contents(data) == before and (out / "README.md").read_text() == "kept"
    original, table, used = pq.read_table(data / "data"), pq.read_table(out / "data"), labels(run, "name")
    assert table.select(original.column_names) == original
    assert set(table.column_names[original.num_columns :]) <= set(load_dataset(out).info["features"])
    wanted = [used.get(number, [None] * len(own["actions"])) for number, own in enumerate(board_episodes)]
    assert subtasks(out, table.to_pylist()) == [name for own in wanted for name in own]
    assert any(len(set(own)) > 1 for own in wanted)


def test_lerobot_subtasks_replace_only_earlier_subtasks(board_episodes, tmp_path, vanta):
    data = writers.lerobot(tmp_path / "data", board_episodes[:2], "v3.0")
    table = pq.read_table(file := data / "data/chunk-000/file-000.parquet")
    earlier = [
        {"role": "assistant", "content": "old", "style": style, "timestamp": 0.0} for style in ("plan", "subtask")
    ]
    pq.write_table(table.append_column("language_persistent", pa.array([earlier] * len(table))), file)
    vanta.ok("export", make_run(tmp_path / "run", data), "--to", "lerobot", "--out", tmp_path / "out")
    statements = pq.read_table(tmp_path / "out/data")["language_persistent"][0].as_py()
    assert [row["style"] for row in statements if row["content"] == "old"] == ["plan"]


def assert_same_actions(run, environment, call, first_inputs, instructions=()):
    agent, env, changes = load_agent(run), environment.make(held_out=True), []
    agent.instruct([agent.skill_names[skill] for skill in instructions])

    def act(observation):
        inputs["observation"] = observation.astype(np.float32)
        if instructions:
            inputs["instruction"] = np.array([instructions[min(inputs["skills_started"][0], len(instructions) - 1)]])
        if "noise" in inputs:
            inputs["noise"] = rng.gumbel(size=len(inputs["noise"])).astype(np.float32)
        (action, *state), wanted = call(inputs), agent.act(observation)
        inputs.update(zip(StepGraph.state, state, strict=True))
        np.testing.assert_allclose(action, wanted, atol=1e-4)
        assert inputs["skill"] == agent.skill
        changes.append(agent.skill)
        return wanted

    for seed in range(3):
        agent.reset(seed)
        inputs, rng = dict(first_inputs), np.random.default_rng(seed)
        play(env, env.reset(seed=seed)[0], act)
    assert len(set(changes)) > 1


@pytest.mark.parametrize(("fixture", "env"), [("board_run", BOARD), ("grid_run", GRID)])
def test_onnx_runtime_gives_the_agents_actions(fixture, env, request, tmp_path, vanta):
    run = request.getfixturevalue(fixture)
    vanta.ok("export", run, "--to", "onnx", "--out", file := tmp_path / "policy.onnx")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(file, options)
    assert json.loads(session.get_modelmeta().custom_metadata_map["skill_names"]) == load_agent(run).skill_names
    assert b"hierarchy.py" not in file.read_bytes() and b"onnx.py" not in file.read_bytes()
    first = {own.name: np.zeros(own.shape, "i8" if "int" in own.type else "f4") for own in session.get_inputs()}
    first["instruction"] -= 1
    for instructions in (), (1, 0):
        assert_same_actions(run, open_environment(env), lambda inputs: session.run(None, inputs), first, instructions)


def test_the_graph_also_follows_plain_action_chunks(board_file, tmp_path):
    settings = {"low.position_targets": False, "low.chunk": 3, "high.state": "full", "high.proposals": "state"}
    run = make_run(tmp_path, board_file, settings | {"env": BOARD}, train=True)
    graph = StepGraph(load_policy(Folder.at(run) / "policy")).requires_grad_(False)

    def call(inputs):
        return [output.numpy() for output in graph(*map(torch.as_tensor, inputs.values()))]

    assert_same_actions(run, Switchboard(), call, graph.first_inputs())


def test_what_cannot_be_exported_is_refused(board_run, board_file, tmp_path, monkeypatch, vanta):
    out = ("--out", tmp_path / "out")
    baseline = make_run(tmp_path / "bc", board_file, {"env": BOARD, "method": "bc", "low.updates": 1}, train=True)
    assert "baseline" in vanta.refused("export", baseline, "--to", "onnx", *out)
    assert "holds no run" in vanta.refused("export", tmp_path, "--to", "csv", *out)
    assert "is d4rl" in vanta.refused("export", board_run, "--to", "lerobot", *out)
    monkeypatch.setitem(sys.modules, "onnxscript", None)
    assert ".[onnx]" in vanta.refused("export", board_run, "--to", "onnx", *out)
    assert list(tmp_path.iterdir()) == [baseline]


def test_a_run_from_a_newer_vanta_is_refused(board_run, tmp_path, vanta):
    run = shutil.copytree(board_run, tmp_path / "run")
    export = ("export", run, "--to", "csv", "--out", tmp_path / "out.csv")
    pq.write_table(read_segments(run).replace_schema_metadata({"format_version": "99"}), run / "segments.parquet")
    assert "segments.parquet has format version 99" in vanta.refused(*export)
    (run / "results.json").write_text(json.dumps(results(run) | {"format_version": 99}))
    assert "results.json has format version 99" in vanta.refused(*export)


def test_a_moved_dataset_is_checked(board_episodes, board_file, tmp_path, vanta):
    data = writers.d4rl(tmp_path / "data", board_episodes[:4])
    export = ("export", make_run(tmp_path / "run", data), "--to", "minari", "--out", tmp_path / "out")
    moved = data.rename(tmp_path / "moved")
    assert "give --dataset" in vanta.refused(*export)
    assert "is not the dataset" in vanta.refused(*export, "--dataset", board_file)
    vanta.ok(*export, "--dataset", moved)
    assert load_dataset(tmp_path / "out").lengths == load_dataset(moved).lengths


def test_nothing_is_replaced_unasked(board_run, board_file, tmp_path, vanta):
    (tmp_path / "data").mkdir()
    for name in ("mine.txt", "data/stale"):
        (tmp_path / name).write_text("mine")
    before, export = contents(tmp_path), ("export", board_run, "--to", "minari", "--out")
    assert "--overwrite" in vanta.refused(*export, tmp_path)
    assert "is a file" in vanta.refused(*export, tmp_path / "mine.txt", "--overwrite")
    for read_only in board_file, board_file.parent, board_run, board_run / "policy/inside":
        assert "only reads" in vanta.refused(*export, read_only, "--overwrite")
    assert contents(tmp_path) == before
    vanta.ok(*export, tmp_path, "--overwrite")
    assert sorted(map(str, contents(tmp_path))) == ["data/main_data.hdf5", "data/metadata.json", "mine.txt"]


def test_the_api_loads_libraries_only_when_called_and_never_ray(board_run, board_file):
    script = (
        "import sys, vanta; assert 'numpy' not in sys.modules\n"
        "episode = vanta.load_dataset(sys.argv[2]).read()[0]; vanta.read_segments(sys.argv[1])\n"
        "vanta.load_agent(sys.argv[1]).act(episode.observations[0]); assert 'ray' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, board_run, board_file], check=True)
