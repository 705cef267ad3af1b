"""Commands in processes of their own, and what they leave behind."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path

import pytest
from huggingface_hub import try_to_load_from_cache
from huggingface_hub.constants import HF_HOME

from pipeline.cluster import import_ray
from vanta.vlm.models import CPU_MODEL

import_ray()
import psutil  # noqa: E402  Ray ships it.

ROOT = Path(__file__).parents[1]
TINY = {"low.updates": 200, "high.updates": 100, "skills.updates": 100, "low.width": 64, "episodes": 8}
TINY_FLAGS = [part for key, value in TINY.items() for part in ("--set", f"{key}={value}")]


def require_isolation(*programs):
    """Ray's nodes look for outside addresses, so tests start them only where there is no way out."""
    if sys.platform != "linux" or len(Path("/proc/net/route").read_text().splitlines()) > 1:
        pytest.skip("This runs in the namespaces of `make test-cluster`.")
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not on the PATH.")


def private_ray(home):
    """The variables under which Ray asks for a token and sends nothing out."""
    home.mkdir(exist_ok=True)
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    (home / "token").write_text(uuid.uuid4().hex)
    return {"HOME": home, "HF_HOME": HF_HOME, "RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN_PATH": home / "token"}


def require_model():
    if not try_to_load_from_cache(CPU_MODEL, "model.safetensors"):
        pytest.skip(f"There is no network here. `make test` downloads {CPU_MODEL}.")


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "Waited in vain."
        time.sleep(0.05)
    return found


def is_open(port, host="127.0.0.1"):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


def titled(title, below=None):
    """The live descendants of a process, by the title that Ray gives them."""
    found = []
    for process in psutil.Process(below).children(recursive=True):
        with suppress(psutil.Error):
            found += [process] * " ".join(process.cmdline()).startswith(f"ray::{title}")
    return found


class Spawned:
    """A command in a session of its own, with its output in a file."""

    def __init__(self, folder, *command, **variables):
        self.log = folder / f"{uuid.uuid4().hex}.log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                list(map(str, command)),
                cwd=ROOT,
                env=os.environ | {name: str(value) for name, value in variables.items()},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                # A shell makes a background job ignore Ctrl-C, and its children inherit that.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )

    @classmethod
    def vanta(cls, folder, *arguments, **variables):
        return cls(folder, sys.executable, "-m", "pipeline.main", *arguments, **variables)

    @property
    def output(self):
        return self.log.read_text()

    def says(self, text):
        wait_for(lambda: text in self.output or self.process.poll() is not None, 300)
        assert text in self.output, self.output

    def ends_with(self, code):
        assert self.process.wait(900) == code and "Traceback" not in self.output, self.output
        return self.output

    def members(self):
        """Its session's live processes, orphans included."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if os.getsid(process.pid) == self.process.pid and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process)
        return found

    def kill(self):
        while members := self.members():
            for process in members:
                with suppress(psutil.Error):
                    process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
