"""Close-ups of Crafter. Tiles and items are recognised in the frames' pixels alone, and drawn again large."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from crafter import constants, engine

from vanta.arrays import Array, Picture
from vanta.envs.crafter_view import (
    COLUMNS,
    MATERIALS,
    ROWS,
    TILE_PIXELS,
    CachedView,
    Cell,
    inventory_bar,
    textures,
    tile,
)

ASLEEP = "player-sleep"
FACING = {"player-left": (-1, 0), "player-right": (1, 0), "player-up": (0, -1), "player-down": (0, 1)}
THINGS = ("cow", "zombie", "skeleton", "plant", "plant-ripe", "arrow-left", "arrow-right", "arrow-up", "arrow-down")
PLAYER_CELLS = tuple((ground, pose) for ground in (*constants.walkable, "lava") for pose in (*FACING, ASLEEP))
OTHER_CELLS = (
    *((material, None) for material in MATERIALS),
    *((ground, thing) for ground in constants.walkable for thing in THINGS),
)
DAYLIGHTS = np.linspace(0, 1, 21)
REFILLED_BY_TIME = ("health", "energy")
DRAINED_BY_TIME = (*REFILLED_BY_TIME, "food", "drink")
PAGE_PIXELS, SUBJECT_PIXELS = 224, 160
WHITE, BLACK = 255, 0


@dataclass(frozen=True)
class Reading:
    """`faced` is the name of a texture. A sleeping player faces nothing, so it is then the player's own."""

    faced: str | None
    held: dict[str, int]


def close_ups(before: Array, after: Array) -> list[Picture]:
    """What one action was aimed at, on white, and what it added to the inventory, on the inventory's black."""
    old, new = read_frame(before), read_frame(after)
    gained = [item for item in old.held if new.held[item] > old.held[item] and item not in REFILLED_BY_TIME]
    spent = any(new.held[item] < old.held[item] for item in old.held if item not in DRAINED_BY_TIME)
    items = [_page(item, BLACK) for item in gained]
    if gained and old.faced == new.faced:
        return items  # A tool is made facing anywhere, so the tile would only mislead.
    return [_page(new.faced if spent else old.faced, WHITE), *items]


def read_frame(frame: Array) -> Reading:
    patches = _patches(frame.swapaxes(0, 1))
    column, row = COLUMNS // 2, ROWS // 2
    errors = _errors(_templates(PLAYER_CELLS), patches[column, row])
    light, player = np.unravel_index(errors.argmin(), errors.shape)
    pose = PLAYER_CELLS[player][1]
    faced: str | None = ASLEEP
    if pose != ASLEEP:
        across, down = FACING[pose]
        match = _errors(_templates(OTHER_CELLS)[light], patches[column + across, row + down]).argmin()
        faced = OTHER_CELLS[match][1] or OTHER_CELLS[match][0]
    amounts = _errors(_slots(), patches[:, ROWS:]).argmin(axis=0).T.ravel().tolist()
    return Reading(faced, dict(zip(constants.items, amounts, strict=False)))


def _patches(canvas: Array) -> Array:
    """By column and row, each tile's pixels."""
    rows = canvas.shape[1] // TILE_PIXELS
    tiles = canvas[: COLUMNS * TILE_PIXELS, : rows * TILE_PIXELS].reshape(COLUMNS, TILE_PIXELS, rows, -1)
    return tiles.swapaxes(1, 2).reshape(COLUMNS, rows, -1).astype(float)


def _errors(templates: Array, patches: Array) -> Array:
    errors: Array = np.square(templates - patches).sum(axis=-1)
    return errors


@cache
def _templates(cells: tuple[Cell, ...]) -> Array:
    """By daylight and cell. The game's lighting is linear in the daylight, and free of noise from a half up."""
    view = CachedView(engine.World((1, 1), constants.materials, (1, 1)))
    dusk, noon = (
        np.array([view.lit(tile(cell), daylight, cell[1] == ASLEEP).ravel() for cell in cells]) for daylight in (0.5, 1)
    )
    return np.array([noon + 2 * (1 - daylight) * (dusk - noon) for daylight in DAYLIGHTS])


@cache
def _slots() -> Array:
    """The inventory's tiles, for each amount."""
    return np.array([_patches(inventory_bar((amount,) * len(constants.items))) for amount in range(10)])


def _page(texture: str | None, shade: int) -> Picture:
    page = np.full((PAGE_PIXELS, PAGE_PIXELS, 3), shade, np.uint8)
    if texture:
        margin = (PAGE_PIXELS - SUBJECT_PIXELS) // 2
        engine._draw_alpha(page, (margin, margin), textures().get(texture, (SUBJECT_PIXELS, SUBJECT_PIXELS)))
    return np.ascontiguousarray(page.swapaxes(0, 1))
