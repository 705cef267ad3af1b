"""What an agent observes of MiniGrid, on training or held-out layouts."""

import zlib
from typing import Any

import gymnasium as gym
import numpy as np
from minigrid.core.constants import COLOR_TO_IDX, OBJECT_TO_IDX, STATE_TO_IDX

from vanta.arrays import Array
from vanta.envs.minigrid_camera import PARTIAL_TILE, WALL, partial_picture

EMPTY = (OBJECT_TO_IDX["empty"], 0, 0)
CATEGORIES = (len(OBJECT_TO_IDX), len(COLOR_TO_IDX), len(STATE_TO_IDX))
HELD_OUT_EVERY = 5
MAX_DRAWS = 200  # A task with only a few layouts may have none on one side of the split.


class AgentCentredGrid(gym.Wrapper[Array, int, Any, int]):
    """Rows x columns x (object, colour, state), with the agent in the middle, facing up.

    A hash of the layout puts a fifth of all layouts aside, so evaluation never meets a collected one.
    """

    def __init__(self, env: gym.Env[Any, int], held_out: bool) -> None:
        super().__init__(env)
        world: Any = env.unwrapped
        self._world = world
        self._held_out = held_out
        self._radius = max(world.width, world.height) - 2
        side = 2 * self._radius + 1
        self.observation_space = gym.spaces.MultiDiscrete(np.tile(CATEGORIES, (side, side, 1)), dtype=np.uint8)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        for draw in range(MAX_DRAWS):
            seen, info = self.env.reset(seed=None if draw else seed, options=options)
            if (zlib.crc32(self._whole_grid().tobytes()) % HELD_OUT_EVERY == 0) == self._held_out:
                break
        return self._observe(seen), info

    def step(self, action: int) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        seen, reward, terminated, truncated, info = self.env.step(action)
        return self._observe(seen), float(reward), terminated, truncated, info

    def _observe(self, seen: dict[str, Any]) -> Array:
        return self._whole_grid()

    def _whole_grid(self) -> Array:
        world, radius = self._world, self._radius
        padded = np.empty((world.height + 2 * radius, world.width + 2 * radius, 3), np.uint8)
        padded[:] = WALL
        padded[radius:-radius, radius:-radius] = world.grid.encode().transpose(1, 0, 2)
        column, row = world.agent_pos
        view = padded[row : row + 2 * radius + 1, column : column + 2 * radius + 1]
        # The middle shows what the agent stands on, so a door does not vanish in passing. A goal is used up.
        if view[radius, radius, 0] == OBJECT_TO_IDX["goal"]:
            view[radius, radius] = EMPTY
        return np.ascontiguousarray(np.rot90(view, world.agent_dir + 1))


class PartialPixels(AgentCentredGrid):
    """The pixels of MiniGrid's `RGBImgPartialObsWrapper`: the tiles ahead that no wall or door hides."""

    def __init__(self, env: gym.Env[Any, int], held_out: bool) -> None:
        super().__init__(env, held_out)
        side = self._world.agent_view_size * PARTIAL_TILE
        self.observation_space = gym.spaces.Box(0, 255, (side, side, 3), np.uint8)

    def _observe(self, seen: dict[str, Any]) -> Array:
        return partial_picture(seen["image"].transpose(1, 0, 2))
