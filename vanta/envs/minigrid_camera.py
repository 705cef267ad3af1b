"""Pictures of MiniGrid's cells, each an (object, colour, state). They need no OpenGL."""

from functools import cache
from itertools import product

import numpy as np
from minigrid.core.constants import COLOR_TO_IDX, OBJECT_TO_IDX, STATE_TO_IDX
from minigrid.core.grid import Grid
from minigrid.core.world_object import WorldObj

from vanta.arrays import Array, Picture

Cell = tuple[int, ...]
WALL = (OBJECT_TO_IDX["wall"], COLOR_TO_IDX["grey"], 0)
FACING_UP = 3
PARTIAL_TILE = 8
# A margin lets a door or a goal, which fills its tile, be seen as a shape.
TILE_PIXELS, MARGIN_PIXELS, ZOOM = 64, 24, 2


def overview(view: Array) -> Picture:
    tiles = [[_tile(tuple(cell), 16) for cell in row] for row in view.tolist()]
    middle = len(view) // 2
    tiles[middle][middle] = _tile(tuple(view[middle, middle].tolist()), 16, FACING_UP)
    return np.vstack([np.hstack(row) for row in tiles])


def close_up(cell: Cell) -> Picture:
    """One tile on a white page."""
    page = np.pad(_tile(cell, TILE_PIXELS), [(MARGIN_PIXELS, MARGIN_PIXELS)] * 2 + [(0, 0)], constant_values=255)
    return page.repeat(ZOOM, axis=0).repeat(ZOOM, axis=1)


def partial_picture(view: Array) -> Picture:
    """The agent is in the middle of the last row, on top of what it carries."""
    tiles = _partial_tiles()[view[..., 0], view[..., 1], view[..., 2]]
    tiles[-1, len(view) // 2] = _tile(tuple(view[-1, len(view) // 2].tolist()), PARTIAL_TILE, FACING_UP, lit=True)
    return tiles.swapaxes(1, 2).reshape(len(view) * PARTIAL_TILE, -1, 3)


def faced_in_picture(picture: Picture) -> Cell:
    left = (picture.shape[1] - PARTIAL_TILE) // 2
    tile = picture[-2 * PARTIAL_TILE : -PARTIAL_TILE, left : left + PARTIAL_TILE]
    return _cells_by_tile().get(tile.tobytes(), (OBJECT_TO_IDX["unseen"], 0, 0))


@cache
def _partial_tiles() -> Array:
    sizes = len(OBJECT_TO_IDX) - 1, len(COLOR_TO_IDX), len(STATE_TO_IDX)  # The last object is the agent.
    tiles = [_tile(cell, PARTIAL_TILE, lit=cell[0] != OBJECT_TO_IDX["unseen"]) for cell in product(*map(range, sizes))]
    return np.reshape(tiles, (*sizes, *tiles[0].shape))


@cache
def _cells_by_tile() -> dict[bytes, Cell]:
    tiles = _partial_tiles()
    # A green wall would look like a goal, and walls are grey.
    cells = [cell for cell in np.ndindex(tiles.shape[:3]) if cell[0] != WALL[0] or cell == WALL]
    return {tiles[cell].tobytes(): cell for cell in reversed(cells)}


@cache
def _tile(cell: Cell, pixels: int, agent_facing: int | None = None, lit: bool = False) -> Picture:
    tile: Picture = Grid.render_tile(WorldObj.decode(*cell), agent_facing, lit, pixels)
    return tile.astype(np.uint8)
