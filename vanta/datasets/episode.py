from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from vanta.arrays import Array
from vanta.errors import UserError


@dataclass(frozen=True)
class Episode:
    """T+1 observations, T actions and T rewards.

    Where the source stores no last observation, the one before it is repeated and
    `has_last_observation` is false. An episode with neither end flag was cut off by the file's end.
    `truth` has a row for each step of what the simulator knew and pixels do not show. It serves only to grade.
    """

    observations: Array
    actions: Array
    rewards: Array
    terminated: bool
    truncated: bool
    has_last_observation: bool = True
    truth: Array | None = None

    @classmethod
    def of(
        cls,
        observations: ArrayLike,
        actions: ArrayLike,
        rewards: ArrayLike | None,
        terminated: object,
        truncated: object,
    ) -> "Episode":
        """An episode from what a file holds, which may lack the last observation or the rewards."""
        seen, done = _compact(observations), _compact(actions)
        one_short = len(seen) == len(done)
        return cls(
            np.concatenate([seen, seen[-1:]]) if one_short else seen,
            done,
            np.zeros(len(done), np.float32) if rewards is None else np.asarray(rewards).astype(np.float32).ravel(),
            bool(terminated),
            bool(truncated),
            not one_short,
        )

    def __len__(self) -> int:
        return len(self.actions)

    def check(self, where: str) -> None:
        """Raise a `UserError` that starts with `where` unless this episode can be trained on."""
        if not len(self.observations) - 1 == len(self.actions) == len(self.rewards) > 0:
            raise UserError(
                f"{where} has {len(self.observations)} observations, {len(self.actions)} actions and "
                f"{len(self.rewards)} rewards. An episode needs T+1, T and T, with T at least 1."
            )
        for field in ("observations", "actions", "rewards"):
            values = getattr(self, field)
            if values.dtype.kind != "f":
                continue
            broken = np.flatnonzero(~np.isfinite(values).reshape(len(values), -1).all(axis=1))
            if len(broken):
                raise UserError(
                    f"{where} has NaN or infinite {field} at step {broken[0]}. Repair or remove that episode."
                )


def _compact(values: ArrayLike) -> Array:
    array = np.asarray(values)
    return array if array.dtype.kind in "biu" else array.astype(np.float32, copy=False)
