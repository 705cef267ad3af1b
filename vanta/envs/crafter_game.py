"""Crafter as a Gymnasium environment. Rules, rewards and pixels are the game's own."""

from typing import Any

import crafter
import gymnasium as gym
import numpy as np

from vanta.arrays import Array
from vanta.envs.base import TRUTH
from vanta.envs.crafter_view import CachedView, Cell, cells_in_sight, inventory_bar


class RepeatableGame(crafter.Env):  # type: ignore[misc]
    """The game picks the creature to remove from a set, whose order differs between processes."""

    def _balance_chunk(self, chunk: Any, objs: Any) -> None:
        super()._balance_chunk(chunk, sorted(objs, key=lambda thing: thing.pos.tolist()))


class FastGame(RepeatableGame):
    """The same game, less the work that no observation depends on."""

    def __init__(self) -> None:
        super().__init__(seed=0)
        self._view = tuple(self._view.tolist())  # type: ignore[has-type]
        self._local_view = CachedView(self._world)
        self._item_view = lambda inventory, unit: inventory_bar(tuple(inventory.values()))
        self._sem_view = lambda: None

    def start(self, seed: int) -> Array:
        """The first episode of `crafter.Env(seed=seed)`."""
        self._seed, self._episode = seed, 0
        observation: Array = self.reset()
        self._player.distance = self._distance
        return observation

    def _distance(self, target: Any) -> int:
        """Each step asks this of every creature in the world, and NumPy is slow on pairs."""
        (x, y), (own_x, own_y) = getattr(target, "pos", target).tolist(), self._player.pos.tolist()
        return int(abs(x - own_x) + abs(y - own_y))


class CrafterEnv(gym.Env[Array, int]):
    def __init__(self) -> None:
        self._game = FastGame()
        self.observation_space = gym.spaces.Box(0, 255, (64, 64, 3), np.uint8)
        self.action_space = gym.spaces.Discrete(len(self._game.action_names))

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        observation = self._game.start(int(self.np_random.integers(2**31)) if seed is None else seed)
        return np.ascontiguousarray(observation), {}

    def step(self, action: int) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        before = list(self._game._player.achievements.values())
        observation, reward, done, info = self._game.step(int(action))
        rose = np.greater(list(info["achievements"].values()), before)
        died = not info["discount"]
        return np.ascontiguousarray(observation), reward, died, bool(done) and not died, {TRUTH: rose}

    def on_screen(self) -> tuple[list[Cell], dict[str, int], float]:
        """The cells, inventory and daylight that the last observation shows. Drawing again would change the game."""
        world, player = self._game._world, self._game._player
        return cells_in_sight(world, player.pos), dict(player.inventory), world.daylight
