"""Several nodes with declared GPUs, and an S3 server."""

import csv
import io
import json
import os
import signal
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
import yaml
from pyarrow import fs

import vanta as library
from tests.conftest import BOARD
from tests.processes import (
    TINY,
    TINY_FLAGS,
    Spawned,
    is_open,
    private_ray,
    require_isolation,
    require_model,
    titled,
    wait_for,
)
from tests.runs import make_run
from tests.test_faults import TRAINER, finished, outcome
from vanta.storage import Folder

pytestmark = pytest.mark.cluster
ADDRESS, S3_PORT, SECRET = "127.0.0.1:6379", 8333, "n0t-f0r-l0gs"
# What `ray up` would leave on the head. The tests play the autoscaler.
AUTOSCALING = {
    "head_node_type": "head",
    "available_node_types": {
        "head": {"resources": {"CPU": 1}, "max_workers": 0},
        "gpu": {"resources": {"CPU": 1, "GPU": 1}, "max_workers": 2},
    },
}


class Cluster:
    """A head with one CPU. No other node sees the folder `head_only`."""

    def __init__(self, folder, stack):
        self.folder, self.head_only = folder, folder / "head-only"
        self.head_only.mkdir()
        self.logs = Path(stack.enter_context(tempfile.TemporaryDirectory()))  # Short, for Ray's sockets.
        self.variables = private_ray(folder / "home") | {"RAY_TMPDIR": self.logs, "RAY_ADDRESS": ADDRESS}
        self.variables |= {"AWS_EC2_METADATA_DISABLED": "true", "RAY_health_check_period_ms": 1000}
        self.head = stack.enter_context(self._start("head", "true", "--head", "--include-dashboard=false"))
        (folder / "home/ray_bootstrap_config.yaml").write_text(yaml.safe_dump(AUTOSCALING))

    def gpu_node(self, **variables):
        hide = f"mount -t tmpfs tmpfs {self.head_only}"
        return self._start("gpu", hide, f"--address={ADDRESS}", "--num-gpus=1", **variables)

    def vanta(self, *arguments, home):
        return Spawned.vanta(self.folder, *arguments, VANTA_HOME=home, **self.variables)

    def logs_with(self, text):
        logs = [log for log in (*self.folder.glob("*.log"), *self.logs.glob("ray/*/logs/**/*")) if log.is_file()]
        assert len(logs) > 20
        return [log for log in logs if text.encode() in log.read_bytes()]

    def _start(self, kind, prepare, *flags, **variables):
        ports = ("--min-worker-port=0", "--max-worker-port=0", "--dashboard-agent-listen-port=0")
        start = (
            Path(sys.executable).parent / "ray",
            "start",
            "--block",
            "--node-ip-address=127.0.0.1",
            "--num-cpus=1",
            *ports,
            *flags,
        )
        command = ("unshare", "--mount", "sh", "-c", f'{prepare} && exec "$@"', "sh", *start)
        own = {"RAY_NODE_TYPE_NAME": kind, "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": 1, "PYTHONUNBUFFERED": 1}
        node = Spawned(self.folder, *command, **self.variables | own | variables)
        node.says("Ray runtime started")
        return node


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    require_isolation("unshare")
    with ExitStack() as stack:
        yield Cluster(tmp_path_factory.mktemp("cluster"), stack)


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    """Gives the URI of a name in a bucket, with the keys in it."""
    require_isolation("weed")
    folder = tmp_path_factory.mktemp("s3")
    user = {"name": "test", "credentials": [{"accessKey": "test", "secretKey": SECRET}], "actions": ["Admin"]}
    (folder / "users.json").write_text(json.dumps({"identities": [user]}))
    flags = ("-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-volume.max=50")

    def uri(name):
        return f"s3://test:{SECRET}@bucket/{name}?region=us-east-1&scheme=http&endpoint_override=127.0.0.1:{S3_PORT}"

    with (
        pytest.MonkeyPatch.context() as patch,
        Spawned(folder, "weed", "server", f"-dir={folder}", "-s3", f"-s3.config={folder}/users.json", *flags),
    ):
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        wait_for(lambda: is_open(S3_PORT))
        fs.FileSystem.from_uri(uri("") + "&allow_bucket_creation=true")[0].create_dir("bucket")
        yield uri


@pytest.fixture(scope="module")
def data(cluster):
    folder = cluster.head_only / "data"
    cluster.vanta(
        "collect", BOARD, "--quality", "mixed", "--episodes", 60, "--out", folder, home=cluster.folder
    ).ends_with(0)
    return folder


def actors_on(node, title):
    return titled(title, node.process.pid)


def test_a_run_on_s3_waits_for_a_gpu_and_passes_it_from_labeller_to_trainer(vanta, cluster, s3, data):
    require_model()
    for file in data.iterdir():
        Folder.at(s3("data")).write(file.name, file.read_bytes())
    command = ("run", s3("data"), *TINY_FLAGS, "--out", s3("run"))
    driver, seen = cluster.vanta(*command, home=s3("home")), set()
    driver.says("Waiting for the autoscaler to start a node with 1 GPU")
    with cluster.gpu_node() as worker:
        while driver.process.poll() is None:
            nodes = {"head": cluster.head, "worker": worker}
            here = {(name, title) for name in nodes for title in ("Labeller", TRAINER) if actors_on(nodes[name], title)}
            if (Folder.at(s3("home")) / "stages/policy").entries():
                seen |= {("training", *place) for place in here}
            seen |= {place for place in here if "Labeller" in place}
            time.sleep(0.2)
        assert seen == {("worker", "Labeller"), ("training", "worker", TRAINER)}, driver.ends_with(0)
        found = Folder.at(s3("run")).read_json("results.json")
        assert found["vlm"]["queries"] > 0 and found["segmentation"]["named_accuracy"] > 0.9
        again = cluster.vanta("evaluate", s3("run"), "--json", home=s3("home")).ends_with(0)
        assert json.loads(again.splitlines()[-1])["episode_scores"] == found["episode_scores"]
        repeated = cluster.vanta(*command, home=s3("home")).ends_with(0)
    assert "0 queries" in repeated and "Copying" not in repeated and "Code:" not in repeated
    assert library.load_agent(s3("run")).act(np.zeros(5, np.float32)).shape == (2,)
    export = ("export", s3("run"), "--dataset", s3("data"), "--out")
    assert "overlaps" in vanta.refused(*export, s3("run/policy"), "--to", "csv")
    for to in ("csv", "rllib"):
        assert SECRET not in vanta.ok(*export, s3(f"exports/{to}"), "--to", to)
        assert "--overwrite" in vanta.refused(*export, s3(f"exports/{to}"), "--to", to)
        vanta.ok(*export, s3(f"exports/{to}"), "--to", to, "--overwrite")
    assert Folder.at(s3("exports")).read("csv").startswith(b"episode,") and Folder.at(s3("exports/rllib")).names()
    assert {name.partition("/")[0] for name in Folder.at(s3("home")).names()} == {"stages", "vlm"}

    stored = [Folder.at(s3(name)) for name in ("run", "home")]
    assert not [name for folder in stored for name in folder.names() if SECRET.encode() in folder.read(name)]
    assert not cluster.logs_with(SECRET)


@pytest.mark.parametrize("command", ["run", "sweep"])
def test_work_on_a_node_that_is_removed_moves_to_the_next(cluster, s3, data, command, empty_home, tmp_path):
    settings = TINY | {"method": "no-vlm", "low.updates": 1500, "film": False}
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(settings))
    home, out = Folder.at(s3(f"{command}-home")), Folder.at(s3(f"{command}-out"))
    flags = ("--config", tmp_path / "config.yaml", "--out", s3(f"{command}-out"))
    with cluster.gpu_node() as first:
        driver = cluster.vanta(command, data, *flags, home=s3(f"{command}-home"))
        wait_for(lambda: any(name.endswith("complete.json") for name in (home / "stages/skills").names()), 600)
        wait_for(lambda: actors_on(first, TRAINER if command == "run" else "ImplicitFunc"))
        before = {name: info.mtime_ns for name, info in (home / "stages").listing().items()}
    driver.says("Waiting for the autoscaler")
    with cluster.gpu_node():
        driver.ends_with(0)
    assert before.items() < {name: info.mtime_ns for name, info in (home / "stages").listing().items()}.items()
    assert not cluster.logs_with(SECRET)

    if command == "sweep":
        assert any("tfevents" in name for name in out.names())
        assert not any(SECRET.encode() in out.read(name) for name in out.names())
        out /= next(csv.DictReader(io.StringIO(out.read("table.csv").decode())))["folder"]
    fs.copy_files(out.path, str(tmp_path), source_filesystem=out.filesystem)
    assert outcome(tmp_path) == outcome(make_run(tmp_path / "calm", data, settings, train=True))


def test_the_doctor_says_which_nodes_see_a_dataset(cluster, data, tmp_path):
    with cluster.gpu_node():
        found = cluster.vanta("doctor", data, "--vlm", "reference", home=tmp_path / "home").ends_with(0)
    assert "seen by 1 of 2 nodes" in found


def test_a_node_that_differs_is_named_before_any_work(cluster, data, tmp_path):
    label, home = ("label", data, "--vlm", "reference", "--out", tmp_path / "out"), cluster.head_only / "home"
    (tmp_path / "scipy-0.1.dist-info").mkdir()
    with cluster.gpu_node(PYTHONPATH=tmp_path):
        (tmp_path / "scipy-0.1.dist-info/METADATA").write_text("Name: scipy\nVersion: 0.1\n")
        assert "It has scipy 0.1" in cluster.vanta(*label, home=tmp_path / "home").ends_with(2)
        (tmp_path / "scipy-0.1.dist-info").rename(tmp_path / "gone")
        assert "storage that every node shares" in cluster.vanta(*label, home=home).ends_with(2)
        many = ("--vlm", "auto", "--set", "vlm.actors=3")
        assert "more than the cluster's 2" in cluster.vanta(*label, *many, home=tmp_path / "home").ends_with(2)
    assert not finished(home) and not finished(tmp_path / "home")


def test_a_node_that_joins_late_is_checked_and_ctrl_c_ends_a_wait(cluster, data, tmp_path):
    sweep, home = ("sweep", data, "--methods", "bc", *TINY_FLAGS, "--out", tmp_path / "out"), cluster.head_only / "late"
    driver = cluster.vanta(*sweep, home=home)
    driver.says("Waiting for the autoscaler")
    os.killpg(driver.process.pid, signal.SIGINT)
    assert "interrupted" in driver.ends_with(1)

    driver = cluster.vanta(*sweep, home=home)
    driver.says("Waiting for the autoscaler")
    with cluster.gpu_node():
        assert "storage that every node shares" in driver.ends_with(2)
