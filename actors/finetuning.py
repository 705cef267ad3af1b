"""PPO on a policy's skills, which starts from its offline high level."""

from collections import deque
from contextlib import suppress
from functools import partial
from statistics import fmean
from typing import Any

import gymnasium as gym
import numpy as np
from ray.rllib.algorithms.ppo.torch.ppo_torch_learner import PPOTorchLearner
from ray.rllib.connectors.connector_v2 import ConnectorV2
from ray.rllib.connectors.learner import GeneralAdvantageEstimation
from ray.rllib.core.columns import Columns
from torch.utils.data import default_collate

from actors.ppo import RETURNS_AVERAGED, Watch, running_ppo
from vanta.envs import open_environment
from vanta.envs.rollout import episode_seed
from vanta.errors import UserError
from vanta.online.chooser import Chooser, Situations
from vanta.online.skill_env import SkillEnv
from vanta.policies.storage import load_policy, save_policy
from vanta.storage import Folder

COPIES = 4
WATCHED_SHARE, MOST_WATCHED = 0.03, 5000  # Steps in which the offline policy plays, to size what follows.
BATCHES, FEWEST_CHOICES, MOST_CHOICES = 50, 16, 1024
EPOCHS = 8
TRAINING: dict[str, Any] = {"lr": 1e-3, "lambda_": 0.9, "entropy_coeff": 0.01}


class OutOfSteps(BaseException):
    """Ends training in the middle of a batch. RLlib would take an `Exception` for a broken environment."""


class Meter:
    """Counts the real steps of every copy of an environment, and keeps the latest episodes' returns."""

    def __init__(self, allowed: int) -> None:
        self.allowed, self.steps = allowed, 0
        self.returns = deque[float](maxlen=RETURNS_AVERAGED)

    def attach(self, skills: SkillEnv) -> None:
        recorded = gym.wrappers.RecordEpisodeStatistics(skills.world)
        recorded.return_queue = self.returns
        skills.world = gym.wrappers.TransformAction(recorded, self._count, None)

    def _count(self, action: Any) -> Any:
        if self.steps == self.allowed:
            raise OutOfSteps
        self.steps += 1
        return action


class DiscountByDuration(ConnectorV2):  # type: ignore[misc]
    """RLlib has one discount for every action. With that at 1, ending by a chance of 1 - γᴷ discounts K steps."""

    def __init__(self, discount: float) -> None:
        super().__init__()
        self._discount = discount

    def __call__(self, *, batch: dict[str, Any], **_: Any) -> dict[str, Any]:
        for own in batch.values():
            clock = own[Columns.OBS]["steps"][:, 0]  # An episode's last observation has a row of its own.
            durations = (clock.roll(-1) - clock).clamp(min=0)
            own[Columns.TERMINATEDS] = 1 - self._discount**durations * ~own[Columns.TERMINATEDS]
        return batch


class SkillLearner(PPOTorchLearner):  # type: ignore[misc]
    def build(self) -> None:
        super().build()
        by_duration = DiscountByDuration(self.config.learner_config_dict["discount"])
        self._learner_connector.insert_before(GeneralAdvantageEstimation, by_duration)


def finetune_high_level(
    steps: int, env: str, seed: int, folder: Folder, offline: Folder, discount: float, watch: Watch
) -> dict[str, Any]:
    """Write the policy with its Q-network changed, after exactly `steps` steps of the training layouts."""
    skills, meter = _skill_env(offline, env, discount), Meter(steps)
    meter.attach(skills)
    policy, (first_seed, second_seed) = skills.policy, (episode_seed("fine-tuning", seed, n) for n in range(2))
    curve: list[tuple[int, float | None]] = []
    with suppress(OutOfSteps):
        samples, unit = _watch_offline(skills, min(WATCHED_SHARE * steps, MOST_WATCHED), first_seed)
        duration = meter.steps / len(samples["steps"])
        with running_ppo(
            lambda: gym.wrappers.TransformReward(_skill_env(offline, env, discount), lambda paid: float(paid) / unit),
            COPIES,
            partial(Chooser, policy.high, policy.reacts, samples),
            second_seed,
            learners={"learner_class": SkillLearner, "learner_config_dict": {"discount": discount}},
            gamma=1.0,
            **TRAINING,
        ) as algorithm:
            for copy in algorithm.env_runner.env.unwrapped.envs:
                meter.attach(copy.unwrapped)
            while True:
                # Skills last longer or shorter as the policy changes, and a batch should keep its share of steps.
                choices, before = int(np.clip(steps / BATCHES / duration, FEWEST_CHOICES, MOST_CHOICES)), meter.steps
                _learn(algorithm, choices)
                duration = (meter.steps - before) / choices
                policy.high.q.load_state_dict(algorithm.get_module().network.q_weights())
                curve.append((meter.steps, fmean(meter.returns) if meter.returns else None))
                watch(meter.steps)
    if not curve:
        raise UserError(f"{steps} steps are too few for one batch of {FEWEST_CHOICES} skills. Give more --steps.")
    save_policy(policy, folder)
    return {"environment_steps": meter.steps, "training_returns": curve}


def _learn(algorithm: Any, choices: int) -> None:
    """PPO's training step, on a batch of any size."""
    episodes = algorithm.env_runner.sample(num_timesteps=choices)
    algorithm.env_runner.get_metrics()  # Until this is called, the runner holds on to its episodes.
    algorithm.learner_group.update(
        episodes=episodes, timesteps={}, num_epochs=EPOCHS, minibatch_size=choices // 2, shuffle_batch_per_epoch=True
    )
    algorithm.env_runner_group.sync_weights(from_worker_or_learner_group=algorithm.learner_group, inference_only=True)


def _skill_env(policy: Folder, env: str, discount: float) -> SkillEnv:
    return SkillEnv(load_policy(policy), open_environment(env).make(held_out=False), discount)


def _watch_offline(skills: SkillEnv, steps: float, seed: int) -> tuple[Situations, float]:
    """The situations in which the offline policy chooses, and the size of its largest reward, if any."""
    situation, situations, largest = skills.reset(seed=seed)[0], [], 0.0
    while steps > 0:
        situations.append(situation)
        situation, reward, terminated, truncated, info = skills.step(None)
        steps, largest = steps - info["duration"], max(largest, abs(reward))
        if terminated or truncated:
            situation = skills.reset()[0]
    return default_collate(situations), largest or 1.0
