from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, Any]
Picture: TypeAlias = Array  # uint8, height x width x RGB


def unit(vectors: Array) -> Array:
    """Scale along the last axis to length one. Zero vectors stay zero."""
    scaled: Array = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled


def blocks(rows: Array, values: int = 2**22) -> Iterator[Array]:
    """Consecutive rows, so that work on a large array needs no copy of it all."""
    size = max(values // max(rows[:1].size, 1), 1)
    return (rows[first : first + size] for first in range(0, len(rows), size))
