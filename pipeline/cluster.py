"""Joins the running Ray cluster, or starts a private one that uses loopback alone."""

import atexit
import contextlib
import logging
import os
import re
import secrets
import shlex
import shutil
import site
import socket
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from pipeline.store import package_folders
from vanta.envs import WORKING_FOLDER
from vanta.errors import UserError
from vanta.home import home_location
from vanta.locations import without_secrets

NO_REPORTS = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_USAGE_STATS_REPORT_URL": "disabled", "HF_HUB_DISABLE_TELEMETRY": "1"}
# Without this Ray finds its own address by way of a public DNS server, and listens on it.
LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
OBJECT_STORE_BYTES = 500 * 2**20
QUIET = {"logging_level": logging.ERROR, "log_to_driver": False}
_state = SimpleNamespace(dashboard_wanted=False, dashboard_url=None, private=False)


@cache
def import_ray() -> Any:
    """Ray reads some of these settings on import, so nothing may import it before this does."""
    os.environ.update(NO_REPORTS)
    if (_running_cluster() or "localhost").startswith(("localhost", "127.")):
        os.environ.update(LOOPBACK_ONLY)
    import ray

    return ray


def connect() -> Any:
    """The `ray` module, connected."""
    ray = import_ray()
    if ray.is_initialized():
        return ray
    shared = {WORKING_FOLDER: str(Path.cwd())}
    private = Path(tempfile.mkdtemp(prefix="vanta-ray-"))
    atexit.register(shutil.rmtree, private, ignore_errors=True)
    command = shlex.join(sys.orig_argv)
    if without_secrets(command) != command:  # Ray records its driver's command line.
        ray._raylet.setproctitle(without_secrets(command))
    address = _running_cluster()
    start = {} if address else _private_home(private) | shared
    # Ray puts the current folder first on its workers' path, where a user's tasks.py would hide our package.
    with contextlib.chdir(private), _environment(start):
        context = _join(ray, address, shared) if address else _start(ray, private)
    _state.dashboard_url, _state.private = context.dashboard_url, not address
    return ray


def has_joined() -> bool:
    """Once connected, whether the cluster is another than the private one."""
    return not _state.private


def _join(ray: Any, address: str, variables: dict[str, str]) -> Any:
    print(f"Joining the Ray cluster at {address}", file=sys.stderr)
    # The nodes get the driver's code, so only the driver's machine needs to be up to date.
    environment = {"env_vars": variables, "py_modules": list(map(str, package_folders()))}
    try:
        if re.fullmatch(r"[^/]+:\d+", address):
            _knock(address)  # Ray would try for minutes.
        context = ray.init(address, runtime_env=environment, **QUIET)
    except (OSError, ValueError, ray.exceptions.AuthenticationError) as error:
        reason = " ".join(str(error).split())[:300]
        raise UserError(f"Cannot join Ray at {address}: {reason}\nSet RAY_ADDRESS=local to run here.") from None
    from actors.capacity import POLL_SECONDS, Patience, awaits_first_worker

    patience = Patience("workers", {})
    while awaits_first_worker():  # The choice of model and device depends on what they have.
        patience.remind("Waiting for the autoscaler to start the first worker")
        time.sleep(POLL_SECONDS)
    return context


def _start(ray: Any, private: Path) -> Any:
    os.environ.setdefault("RAY_AUTH_MODE", "token")
    if not {"RAY_AUTH_TOKEN", "RAY_AUTH_TOKEN_PATH"} & set(os.environ):
        (private / "token").write_text(secrets.token_hex(32))
        os.environ["RAY_AUTH_TOKEN_PATH"] = str(private / "token")
    return ray.init(
        "local",
        include_dashboard=_state.dashboard_wanted,
        dashboard_host="127.0.0.1",
        object_store_memory=OBJECT_STORE_BYTES,
        **QUIET,
    )


def want_dashboard() -> None:
    """Give the private cluster a dashboard, if it comes to be started. That costs a few seconds."""
    _state.dashboard_wanted = True


def dashboard_address() -> str | None:
    url, token = _state.dashboard_url, os.environ.get("RAY_AUTH_TOKEN_PATH")
    return f"http://{url}" + (f" (its token is in {token})" if token else "") if url else None


def has_gpu() -> bool:
    """Whether the cluster has a GPU, or can start a node with one. A private cluster is not started to find out."""
    if not (
        _running_cluster() or ("ray" in sys.modules and import_ray().is_initialized()) or shutil.which("nvidia-smi")
    ):
        return False
    connect()
    from actors.capacity import most_gpus

    return most_gpus() > 0


@cache
def _running_cluster() -> str | None:
    if address := os.environ.get("RAY_ADDRESS"):
        return None if address == "local" else address
    # `ray start` leaves its address here, and a crash leaves it behind.
    root = os.environ.get("RAY_TMPDIR") or (sys.platform == "linux" and os.environ.get("TMPDIR")) or "/tmp"
    with contextlib.suppress(OSError, ValueError):
        address = (Path(root) / "ray/ray_current_cluster").read_text().strip()
        _knock(address)
        return address
    return None


def _knock(address: str) -> None:
    host, _, port = address.rpartition(":")
    socket.create_connection((host.strip("[]"), int(port)), timeout=5).close()


def _private_home(folder: Path) -> dict[str, str]:
    """A home with this file keeps Ray from probing cloud metadata addresses. Caches stay where they were."""
    (folder / "ray_bootstrap_config.yaml").write_text("{}")
    for credentials in (".aws", ".azure", ".config"):  # Where PyArrow looks for the keys to an object store.
        (folder / credentials).symlink_to(Path.home() / credentials)
    kept = {
        "XDG_CACHE_HOME": Path.home() / ".cache",
        "XDG_CONFIG_HOME": Path.home() / ".config",
        "PYTHONUSERBASE": site.getuserbase(),
    }
    return {"HOME": str(folder), "VANTA_HOME": home_location()} | {
        name: os.environ.get(name) or str(path) for name, path in kept.items()
    }


@contextlib.contextmanager
def _environment(values: dict[str, str]) -> Any:
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value
