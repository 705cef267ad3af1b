"""Checks that each node of a cluster can do the run's work, whenever it joins."""

import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import ray

from actors.capacity import live_nodes
from pipeline.store import library_versions, source_fingerprint
from vanta.datasets.source import Source
from vanta.errors import UserError
from vanta.storage import Folder

CHECKS = "checks"
ANSWER_SECONDS = 55
Check = Callable[[], object]


class Nodes:
    def __init__(self, home: Folder) -> None:
        self._home, self._checks = home, list[Check]()
        self._passed: set[str] = set()

    def add(self, check: Check) -> None:
        """Every node must pass this as well, now or when it joins."""
        self._checks.append(check)
        known = [node for node in live_nodes() if node["NodeID"] in self._passed]
        self._on_each(known, check)

    def check_new(self) -> None:
        if not (new := [node for node in live_nodes() if node["NodeID"] not in self._passed]):
            return
        folder, token = self._home / CHECKS, uuid.uuid4().hex
        folder.write(token, b"")
        try:
            alike = partial(_check_alike, source_fingerprint(), library_versions(), folder, token)
            self._on_each(new, partial(_check_all, [alike, *self._checks]))
        finally:
            folder.delete(token)
        self._passed |= {node["NodeID"] for node in new}

    def seeing(self, source: Source) -> list[dict[str, Any]]:
        """The nodes on which a dataset's paths lead to the same files as here."""
        filmed = [file for camera, whole in source.cameras.items() if whole for file in source.camera_files(camera)]
        files = [file for file in {*source.files(), *filmed} if file.is_file()]
        nodes, here = live_nodes(), _stamps(files)
        return [
            node
            for node, there in zip(nodes, self._on_each(nodes, partial(_stamps, files)), strict=True)
            if there == here
        ]

    def _on_each(self, nodes: list[dict[str, Any]], check: Check) -> list[object]:
        """Each node's answer, or None from one that has left."""
        remote = ray.remote(_call)
        references = [remote.options(**only_on([node]), num_cpus=0).remote(check) for node in nodes]
        for _ in range(ANSWER_SECONDS):
            ready = ray.wait(references, num_returns=len(references), timeout=1)[0] if nodes else []
            alive = {node["NodeID"] for node in live_nodes()}
            present = [node["NodeID"] in alive for node in nodes]
            if all(reference in ready or not here for reference, here in zip(references, present, strict=True)):
                break
        for reference in set(references) - set(ready):
            ray.cancel(reference)
        return [
            _answer(node, reference if reference in ready else None) if here else None
            for node, reference, here in zip(nodes, references, present, strict=True)
        ]


def only_on(nodes: Sequence[dict[str, Any]]) -> dict[str, Any]:
    return {"label_selector": {"ray.io/node-id": f"in({','.join(node['NodeID'] for node in nodes)})"}}


def _answer(node: dict[str, Any], reference: Any) -> object:
    name = f"Node {node['NodeManagerAddress']} ({node['NodeManagerHostname']})"
    if reference is None:
        raise UserError(
            f"{name} ran no task in {ANSWER_SECONDS} s. Look at its load, its storage and Ray's logs there."
        )
    try:
        return ray.get(reference)
    except ray.exceptions.RayError as error:
        cause = getattr(error, "cause", error)
        reason = cause if isinstance(cause, UserError) else str(cause).strip().splitlines()[-1]
        raise UserError(f"{name} fails its check. {reason}") from None


def _call(check: Check) -> object:
    return check()


def _check_all(checks: Sequence[Check]) -> None:
    for check in checks:
        check()


def _check_alike(source: str, versions: dict[str, str], folder: Folder, token: str) -> None:
    for name, there in library_versions().items():
        if there != versions.get(name):
            raise UserError(f"It has {name} {there}, not {versions.get(name)}.\nInstall the same on every node.")
    if source_fingerprint() != source:
        raise UserError("It runs other code than the driver.\nInstall the same on every node.")
    try:
        shared = folder.has(token)
        if shared:
            folder.write(probe := f"{token}-{uuid.uuid4().hex}", b"")
            folder.delete(probe)
    except OSError as error:
        raise UserError(f"It cannot use VANTA_HOME: {error}") from None
    if not shared:
        raise UserError(
            f"It does not see what the driver writes to {folder}.\n"
            "Set VANTA_HOME to storage that every node shares: a network folder, or a URI such as s3://bucket/vanta."
        )


def _stamps(files: Sequence[Path]) -> list[tuple[int, int]] | None:
    with suppress(OSError):
        return [(status.st_size, status.st_mtime_ns) for status in map(Path.stat, files)]
    return None
