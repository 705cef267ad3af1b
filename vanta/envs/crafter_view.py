"""What is in sight in Crafter, and the game's own pictures of it, drawn from cached tiles."""

from functools import cache, lru_cache
from typing import Any

import numpy as np
from crafter import constants, engine

from vanta.arrays import Array

COLUMNS, ROWS = 9, 7  # The player stands in the middle, and the inventory takes two more rows.
TILE_PIXELS = 7
TILE_SIZE = (TILE_PIXELS, TILE_PIXELS)
BEYOND_THE_EDGE = 127
MATERIALS = (None, *constants.materials)

Cell = tuple[str | None, str | None]  # A material, and the texture of what stands on it.


@cache
def textures() -> Any:
    return engine.Textures(constants.root / "assets")


def cells_in_sight(world: Any, position: Array) -> list[Cell]:
    """Column by column, as the game's arrays are."""
    left, top = int(position[0]) - COLUMNS // 2, int(position[1]) - ROWS // 2
    xs, ys = max(left, 0), max(top, 0)
    window = np.s_[xs : left + COLUMNS, ys : top + ROWS]
    seen = np.stack([world._mat_map[window], world._obj_map[window]])
    whole = np.zeros((2, COLUMNS, ROWS), int)
    whole[:, xs - left : xs - left + seen.shape[1], ys - top : ys - top + seen.shape[2]] = seen
    return [
        (MATERIALS[material], world._objects[thing].texture if thing else None)
        for material, thing in zip(*whole.reshape(2, -1).tolist(), strict=True)
    ]


@cache
def tile(cell: Cell) -> Array:
    """In full daylight, indexed by x and then y."""
    material, thing = cell
    canvas = np.full((*TILE_SIZE, 3), BEYOND_THE_EDGE, np.uint8)
    if material:
        engine._draw(canvas, (0, 0), textures().get(material, TILE_SIZE))
    if thing:
        engine._draw_alpha(canvas, (0, 0), textures().get(thing, TILE_SIZE))
    return canvas


@lru_cache(1024)
def inventory_bar(amounts: tuple[int, ...]) -> Array:
    view = engine.ItemView(textures(), (COLUMNS, 2))
    bar: Array = view(dict(zip(constants.items, amounts, strict=True)), TILE_SIZE)
    return bar


class CachedView(engine.LocalView):  # type: ignore[misc]
    def __init__(self, world: Any) -> None:
        super().__init__(world, textures(), (COLUMNS, ROWS))

    def __call__(self, player: Any, unit: Array) -> Array:
        tiles = np.array([tile(cell) for cell in cells_in_sight(self._world, player.pos)])
        tiles = tiles.reshape(COLUMNS, ROWS, TILE_PIXELS, TILE_PIXELS, 3).swapaxes(1, 2)
        return self.lit(tiles.reshape(COLUMNS * TILE_PIXELS, -1, 3), self._world.daylight, player.sleeping)

    def lit(self, canvas: Array, daylight: float, sleeping: bool) -> Array:
        awake = self._light(canvas, daylight)
        shown: Array = self._sleep(awake) if sleeping else awake
        return shown
