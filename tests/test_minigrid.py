from itertools import groupby

import numpy as np
import pytest

from tests.samples import demonstrations
from vanta.envs import open_environment

DOOR_KEY = open_environment("MiniGrid-DoorKey-8x8-v0")


@pytest.mark.parametrize("view", ["", ":pixels"])
@pytest.mark.parametrize(
    "task",
    [
        *("DoorKey-8x8-v0", "MultiRoom-N2-S4-v0", "LavaCrossingS9N1-v0", "Empty-5x5", "FourRooms-v0"),
        *("KeyCorridorS3R3-v0", "KeyCorridorS5R3-v0", "ObstructedMaze-1Dlhb-v0", "ObstructedMaze-1Q-v1"),
        "BlockedUnlockPickup-v0",
    ],
)
def test_the_planner_always_succeeds(task, view):
    environment = open_environment(f"MiniGrid-{task}{view}")
    steps, _ = demonstrations(environment, 5, "complete")
    assert [environment.score(episode) for episode in steps.episodes] == [100] * 5


def test_mixed_data_holds_successes_and_failures():
    environment = open_environment("MiniGrid-DoorKey-6x6-v0")
    assert 20 < np.mean(list(map(environment.score, demonstrations(environment, 20)[0].episodes))) < 80


def test_evaluation_layouts_are_never_collected():
    seen, unseen = (
        {env.reset(seed=seed)[0].tobytes() for seed in range(400)} for env in map(DOOR_KEY.make, (False, True))
    )
    assert len(seen) > 300 and len(unseen) > 300 and not seen & unseen


def test_reference_labels_follow_the_task():
    for episode in demonstrations(DOOR_KEY, 10, "complete")[0].episodes:
        order = [name for name, _ in groupby(DOOR_KEY.reference_labels(episode))]
        assert order == ["pick-up-key", "open-door", "reach-goal"]
