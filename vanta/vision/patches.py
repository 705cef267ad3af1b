"""Cuts pictures into square patches."""

import numpy as np
from torch import Tensor

from vanta.arrays import Array

FEWEST_ACROSS, MOST_ACROSS = 6, 12


def find_patch_side(frames: Array) -> int:
    """The side at which the pictures repeat, so that a game's tile is one patch wherever it stands."""
    longest = max(frames.shape[1:3])
    sides = np.arange(-(-longest // MOST_ACROSS) - 1, min(longest // FEWEST_ACROSS, *frames.shape[1:3]) + 2)
    differing = np.array([np.mean(frames[:, :, side:] != frames[:, :, :-side]) for side in sides]) + 1e-6
    return int(sides[1 + np.argmin(differing[1:-1] / (differing[:-2] + differing[2:]))])


def cut_patches(frames: Tensor, side: int) -> Tensor:
    """Frames x patches x pixels x colours. A remainder at the right or the bottom is left out."""
    count, height, width, colours = frames.shape
    rows, columns = height // side, width // side
    grid = frames[:, : rows * side, : columns * side].reshape(count, rows, side, columns, side * colours)
    return grid.transpose(2, 3).reshape(count, rows * columns, side * side, colours)
