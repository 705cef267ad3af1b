import json
import os
from dataclasses import dataclass
from pathlib import Path

import pyarrow.parquet as pq
import pytest
import torch
from hypothesis import settings

from benchmarks.loopback_server import LoopbackServer
from pipeline.cli import main
from pipeline.cluster import connect, import_ray

os.environ["RAY_ADDRESS"] = "local"  # Tests kill actors, so they never join a cluster that is running.
# opensimplex installs a package named `tests`, which would hide this one from Ray's workers.
os.environ["PYTHONPATH"] = str(Path(__file__).parents[1])
import_ray()
torch.set_num_threads(1)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

KITCHEN_DATA = Path(os.environ.get("VANTA_TEST_DATA", Path(__file__).parents[2] / "shared/data")) / "kitchen"
BOARD = "examples.switchboard:Switchboard"
QUICK = ("--steps", 600, "--episodes", 20, "--set", "high.updates=400", "--set", "skills.updates=200")


@pytest.fixture(scope="session", autouse=True)
def session_home(tmp_path_factory):
    os.environ["VANTA_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture
def empty_home(tmp_path, monkeypatch):
    monkeypatch.setenv("VANTA_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def ray():
    return connect()


@pytest.fixture
def server():
    with LoopbackServer() as running:
        yield running


def kitchen_file(name):
    if not (KITCHEN_DATA / name).is_file():
        pytest.skip(f"{name} is not in $VANTA_TEST_DATA/kitchen")
    return KITCHEN_DATA / name


def exit_code(*arguments):
    with pytest.raises(SystemExit) as end:
        main(list(map(str, arguments)))
    return end.value.code or 0


@dataclass
class Command:
    """The command line, in this process, so that all tests share one Ray cluster."""

    capsys: pytest.CaptureFixture

    def ok(self, *arguments):
        code, output = exit_code(*arguments), self.capsys.readouterr()
        assert code == 0, output.err
        return output.out

    def json(self, *arguments):
        return json.loads(self.ok(*arguments, "--json"))

    def refused(self, *arguments):
        code, message = exit_code(*arguments), self.capsys.readouterr().err
        assert code == 2
        assert "Traceback" not in message and len(message.splitlines()) <= 4, message
        return message


@pytest.fixture
def vanta(capsys):
    return Command(capsys)


@pytest.fixture(scope="session")
def board_data(ray, tmp_path_factory):
    folder = tmp_path_factory.mktemp("board") / "data"
    assert exit_code("collect", BOARD, "--quality", "mixed", "--episodes", 90, "--out", folder) == 0
    return folder


def results(folder):
    return json.loads((folder / "results.json").read_text())


def segments(folder, columns=("episode", "start", "stop", "skill", "name")):
    return pq.read_table(folder / "segments.parquet", columns=list(columns)).to_pylist()
