"""Draws training examples unevenly."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from vanta.arrays import Array

USUAL_LENGTH = 0.75  # A quantile.


def evening_weights(lengths: Array) -> Array:
    """For each segment, a weight for its steps that keeps a few long wanders from filling the batches."""
    weights: Array = np.minimum(np.quantile(lengths, USUAL_LENGTH) / lengths, 1)
    return weights


def rarity_weights(skills: Array) -> Array:
    """For each segment, a weight that moves the skills' shares halfway to equal ones."""
    weights: Array = np.bincount(skills)[skills] ** -0.5
    return weights


def drawer(weights: Tensor) -> Callable[[int], Tensor]:
    """Draws indices in proportion to their weights, in time that hardly grows with their number."""
    edges = weights.double().cumsum(0)
    return lambda count: torch.searchsorted(
        edges, edges[-1] * torch.rand(count, dtype=edges.dtype, device=edges.device)
    )
