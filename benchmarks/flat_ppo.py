"""Flat RLlib PPO, trained from scratch and scored on the held-out episodes that `vanta evaluate` plays.

python -m benchmarks.flat_ppo MiniGrid-KeyCorridorS3R3-v0:pixels --steps 500000 --out runs/flat-ppo
"""

import json
import sys
import time
from dataclasses import asdict

import numpy as np
import torch
import typer

from pipeline.cluster import connect
from vanta.envs import open_environment
from vanta.envs.rollout import episode_seed, play
from vanta.online.checkpoints import Checkpoints
from vanta.storage import Folder


def main(env: str, out: str = "runs/flat-ppo", steps: int = 500_000, episodes: int = 100, seed: int = 0) -> None:
    connect()
    from actors.flat_ppo import train_flat_ppo

    torch.set_num_threads(1)
    folder, started = Folder.at(out), time.process_time()
    facts = train_flat_ppo(steps, env, seed, folder, lambda taken: print(taken, end="\r", file=sys.stderr))
    checkpoints, seconds = Checkpoints(folder, facts["side"], facts["checkpoints"]), time.process_time() - started
    folder.write_json("training.json", list(map(asdict, checkpoints.each)))
    environment, last = open_environment(env), checkpoints.each[-1]
    world = environment.make(held_out=True)
    scores, achievements = [], []
    for number in range(episodes):
        own_seed = episode_seed("evaluation", seed, number)
        player = checkpoints.of_quality("complete").player(number, world, np.random.default_rng(own_seed + 1))
        episode = play(world, world.reset(seed=own_seed)[0], player)
        scores.append(environment.score(episode))
        achievements.append(environment.achievements(episode))
    print(json.dumps(environment.overall(scores, achievements) | asdict(last) | {"cpu_seconds": round(seconds)}))


if __name__ == "__main__":
    typer.run(main)
