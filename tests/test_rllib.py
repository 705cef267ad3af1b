"""RLlib's own behaviour cloning, trained on the export."""

import math

import gymnasium as gym
import numpy as np
import pyarrow.parquet as pq
import pytest
import torch

from tests.conftest import BOARD
from tests.runs import make_run
from tests.test_exports import GRID, collected
from vanta.envs import open_environment

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", [BOARD, GRID])
def test_rllibs_behaviour_cloning_learns_from_the_export(name, ray, tmp_path, monkeypatch, vanta):
    from ray.rllib.algorithms.bc import BCConfig

    monkeypatch.setattr("ray.tune.trainable.trainable.DEFAULT_STORAGE_PATH", str(tmp_path))  # Not the user's home.
    run = make_run(tmp_path / "run", collected(tmp_path / "data", name, 300))
    vanta.ok("export", run, "--to", "rllib", "--out", tmp_path / "out")
    env = open_environment(name).make(held_out=True)
    observations = gym.spaces.Box(-np.inf, np.inf, (math.prod(env.observation_space.shape),))
    config = (
        BCConfig()
        .environment(observation_space=observations, action_space=env.action_space)
        .offline_data(
            input_=str(tmp_path / "out"),
            dataset_num_iters_per_learner=200,
            materialize_mapped_data=True,
            map_batches_kwargs={"concurrency": 1, "num_cpus": 0},
        )
        .training(lr=0.002, train_batch_size_per_learner=128)
        .debugging(seed=0)
    )
    algorithm = config.build_algo()
    try:
        algorithm.train()
        module = algorithm.learner_group._learner.module["default_policy"]
    finally:
        algorithm.stop()

    rows = pq.read_table(tmp_path / "out").to_pydict()
    outputs = module.forward_inference({"obs": torch.tensor(rows["obs"])})["action_dist_inputs"]
    chosen = module.get_inference_action_dist_cls().from_logits(outputs).to_deterministic().sample().detach().numpy()
    actions = np.array(rows["actions"])
    if actions.ndim == 1:
        error, constant_error = np.mean(chosen != actions), 1 - np.bincount(actions).max() / len(actions)
    else:
        error, constant_error = np.mean((chosen - actions) ** 2), actions.var(axis=0).mean()
    print(f"{name}: an action error of {error:.3f}, where a constant has {constant_error:.3f}")
    assert error < constant_error / 2
