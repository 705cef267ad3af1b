"""PPO on an environment's own actions: the source of collected data, and the online baseline."""

from collections import deque
from collections.abc import Iterator
from functools import partial
from statistics import fmean
from typing import Any

import gymnasium as gym
import numpy as np

from actors.ppo import RETURNS_AVERAGED, Watch, running_ppo
from vanta.envs import open_environment
from vanta.networks import weights_bytes
from vanta.online.checkpoints import Checkpoint, within_bounds
from vanta.online.flat_network import FlatNetwork, frames_read
from vanta.spaces import Spaces
from vanta.storage import Folder
from vanta.vision.patches import find_patch_side

COPIES, MOST_STEPS_EACH = 16, 128
FEWEST_BATCHES = 30  # A short training gets smaller batches.
MOST_CHECKPOINTS = 50


def train_flat_ppo(steps: int, env: str, seed: int, folder: Folder, watch: Watch) -> dict[str, Any]:
    """Write checkpoints, from the untrained network to the last, in at most `steps` steps."""
    world = open_environment(env).make(held_out=False)
    spaces = Spaces.of(world)
    side = find_patch_side(np.stack([world.reset(seed=n)[0] for n in range(4)])) if spaces.pixels else 0
    batch = COPIES * min(steps // (COPIES * FEWEST_BATCHES), MOST_STEPS_EACH)
    checkpoints = [Checkpoint(0, None)]
    with running_ppo(
        partial(_as_the_network_sees, env),
        COPIES,
        partial(FlatNetwork, spaces, side),
        seed,
        train_batch_size_per_learner=batch,
        minibatch_size=min(batch // 4, 256),
        num_epochs=4,
        lr=7e-4,
        gamma=0.99,
        lambda_=0.95,
        entropy_coeff=0.01 * spaces.discrete,
    ) as algorithm:
        network = algorithm.get_module().network
        folder.write(checkpoints[0].file, weights_bytes(network))
        for mean_return in _batches(algorithm):
            watch(taken := int(algorithm.metrics.peek(("env_runners", "num_env_steps_sampled_lifetime"))))
            last = taken + batch + COPIES > steps  # A batch may run over by a step of each copy.
            if last or taken >= len(checkpoints) * steps / MOST_CHECKPOINTS:
                checkpoints.append(Checkpoint(taken, mean_return))
                folder.write(checkpoints[-1].file, weights_bytes(network))
            if last:
                break
    return {"side": side, "checkpoints": checkpoints}


def _as_the_network_sees(env: str) -> gym.Env[Any, Any]:
    world = open_environment(env).make(held_out=False)
    spaces = Spaces.of(world)
    if not spaces.discrete:
        unbounded = gym.spaces.Box(-np.inf, np.inf, (spaces.action_size,))
        world = gym.wrappers.TransformAction(world, partial(within_bounds, space=world.action_space), unbounded)
    return gym.wrappers.FrameStackObservation(world, frames_read(spaces))


def _batches(algorithm: Any) -> Iterator[float | None]:
    """Samples a batch and learns from it, again and again. Yields the latest episodes' mean return, if any ended."""
    returns = deque[float](maxlen=RETURNS_AVERAGED)
    while True:
        sampled = algorithm.train()["env_runners"]
        if ended := int(sampled.get("num_episodes", 0)):
            returns.extend([sampled["episode_return_mean"]] * ended)
        yield fmean(returns) if returns else None
