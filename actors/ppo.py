"""RLlib's PPO, set up to sample and learn in the process that calls it."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import gymnasium as gym
import torch
from ray.rllib.algorithms.ppo import PPO, PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from torch import Tensor, nn

Watch = Callable[[int], None]  # Is told the environment steps so far.
RETURNS_AVERAGED = 50


class NetworkModule(TorchRLModule, ValueFunctionAPI):  # type: ignore[misc]
    """Shows RLlib a network that has `embed`, `choices` and `critic`."""

    def setup(self) -> None:
        self.network = self.model_config["network"]()

    def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, Any]:
        return {Columns.ACTION_DIST_INPUTS: self.network.choices(self.network.embed(batch[Columns.OBS]))}

    def _forward_train(self, batch: dict[str, Any], **_: Any) -> dict[str, Any]:
        embeddings = self.network.embed(batch[Columns.OBS])
        return {Columns.ACTION_DIST_INPUTS: self.network.choices(embeddings), Columns.EMBEDDINGS: embeddings}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> Tensor:
        if embeddings is not None:
            return torch.as_tensor(self.network.critic(embeddings)[:, 0])
        with torch.no_grad():  # For the advantages of a whole batch.
            return self.compute_values(batch, self.network.embed(batch[Columns.OBS]))


class _MadeEnv(gym.Wrapper[Any, Any, Any, Any]):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__(config["make"]())


class _PpoWithoutLogs(PPO):  # type: ignore[misc]
    def _setup_logdir(self) -> None:
        """RLlib would leave an empty folder in the user's home."""


@contextmanager
def running_ppo(
    env: Callable[[], gym.Env[Any, Any]],
    copies: int,
    network: Callable[[], nn.Module],
    seed: int,
    learners: dict[str, Any] | None = None,
    **training: Any,
) -> Iterator[Any]:
    """The algorithm. Ray must be connected, or RLlib starts a cluster with Ray's own defaults."""
    config = (
        PPOConfig(_PpoWithoutLogs)
        .environment(_MadeEnv, env_config={"make": env}, normalize_actions=False, disable_env_checking=True)
        .env_runners(num_env_runners=0, num_envs_per_env_runner=copies)
        .rl_module(rl_module_spec=RLModuleSpec(NetworkModule, model_config={"network": network}))
        .training(use_kl_loss=False, clip_param=0.2, vf_clip_param=torch.inf, vf_loss_coeff=0.5, grad_clip=0.5)
        .training(**training)
        .learners(**learners or {})
        .debugging(seed=seed % 2**31, log_sys_usage=False)
    )
    with warnings.catch_warnings(action="ignore"):  # RLlib registers every environment under one name.
        algorithm = config.build_algo()
    torch.use_deterministic_algorithms(False)  # RLlib's seeding turns this on for the process. A CPU only slows.
    try:
        yield algorithm
    finally:
        algorithm.stop()
