"""What the cluster has or can start, and waits for it that are never silent."""

import sys
import time
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import ray
import yaml
from ray.autoscaler.v2.sdk import get_cluster_resource_state
from ray.experimental.internal_kv import internal_kv_get_gcs_client

from vanta.errors import UserError

Need = Mapping[str, float]  # Of one node.
LOST = (
    ray.exceptions.RayActorError,
    ray.exceptions.WorkerCrashedError,
    ray.exceptions.NodeDiedError,
    ray.exceptions.OutOfMemoryError,
    ray.exceptions.ObjectLostError,
)
POLL_SECONDS, GRACE_SECONDS, REMINDER_SECONDS = 1, 30, 60


def live_nodes() -> list[dict[str, Any]]:
    return [node for node in ray.nodes() if node["Alive"]]


def most_gpus() -> int:
    """How many the cluster has, or would have if the autoscaler started every node that it may."""
    planned = sum(kind["resources"].get("GPU", 0) * kind["max_workers"] for kind in _node_types())
    return int(max(ray.cluster_resources().get("GPU", 0), planned))


def awaits_first_worker() -> bool:
    """`ray up` returns before the workers have joined."""
    return len(live_nodes()) == 1 and _fewest_workers() > 0


def require(need: Need, what: str) -> None:
    if not _is_here(need) and not _may_come(need):
        raise UserError(
            f"No node has {_in_words(need)} for the {what}, and the cluster can start none.\n"
            "Add such a node. Finished stages are kept, so a rerun resumes."
        )


class Patience:
    """Says why a wait goes on, and ends one that has no prospect."""

    def __init__(self, what: str, need: Need) -> None:
        self._what, self._need = what, {name: amount for name, amount in need.items() if amount}
        self._started = self._last_possible = time.monotonic()
        self._said: float | None = None

    def check(self) -> None:
        if not self._need:
            return
        now, wanted = time.monotonic(), f"a node with {_in_words(self._need)} for the {self._what}"
        if _is_here(self._need):
            self._last_possible = now
            if now - self._started > GRACE_SECONDS and not _covers(ray.available_resources(), self._need):
                self.remind(f"Waiting for the {self._what}, on a cluster that is fully in use")
        elif _may_come(self._need):
            self._last_possible = now
            self.remind(f"Waiting for the autoscaler to start {wanted}")
        elif now - self._last_possible < GRACE_SECONDS:
            self.remind(f"Waiting for {wanted}")
        else:
            require(self._need, self._what)

    def remind(self, text: str) -> None:
        now = time.monotonic()
        if self._said is None or now - self._said > REMINDER_SECONDS:
            self._said = now
            print(f"{text} ({now - self._started:.0f} s). `ray status` says more.", file=sys.stderr)


def wait_for_one(references: Sequence[Any], what: str, need: Need) -> Any:
    patience = Patience(what, need)
    while not (done := ray.wait(list(references), timeout=POLL_SECONDS)[0]):
        patience.check()
    return done[0]


@cache
def _node_types() -> list[dict[str, Any]]:
    """The autoscaler's, from the file that `ray up` leaves on the head, if that file describes this cluster."""
    file = Path.home() / "ray_bootstrap_config.yaml"
    config = (yaml.safe_load(file.read_bytes()) if file.is_file() else None) or {}
    if "head_node_type" not in config:
        return []
    running = get_cluster_resource_state(internal_kv_get_gcs_client()).node_states
    if config["head_node_type"] not in {node.ray_node_type_name for node in running}:
        return []
    unset = {"min_workers": 0, "max_workers": config.get("max_workers", 0), "resources": {}}
    return [unset | kind for kind in config["available_node_types"].values()]


def _fewest_workers() -> int:
    return sum(kind["min_workers"] for kind in _node_types())


def _is_here(need: Need) -> bool:
    return any(_covers(node["Resources"], need) for node in live_nodes())


def _may_come(need: Need) -> bool:
    # The resources of a user's own machines are unknown until they join.
    absent = len(live_nodes()) <= _fewest_workers()
    return any(
        kind["max_workers"] and (_covers(kind["resources"], need) if kind["resources"] else absent)
        for kind in _node_types()
    )


def _covers(resources: Need, need: Need) -> bool:
    return all(resources.get(name, 0) >= amount for name, amount in need.items())


def _in_words(need: Need) -> str:
    return " and ".join(f"{max(round(amount), 1)} {name}" for name, amount in need.items() if amount)
