"""The files in deploy/. The real `ray up` and `ray submit` reach two machines, which are namespaces, through sshd."""

import csv
import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest
import yaml

from pipeline.store import code_version
from tests.conftest import kitchen_file, results
from tests.processes import (
    HF_HOME,
    ROOT,
    TINY_FLAGS,
    Spawned,
    is_open,
    private_ray,
    require_isolation,
    require_model,
    wait_for,
)

BIN = Path(sys.executable).parent
MACHINES = {"head": "10.77.0.2", "worker": "10.77.0.3"}
# Each machine's home and temporary folder have the same paths, and lie on a disk that the other does not use.
BOOT = """
set -e
cd "$0"
mount -t tmpfs tmpfs /run && mkdir /run/sshd /run/disk && mount --bind "$1" /run/disk
mount -t tmpfs tmpfs /dev/shm && mount -t tmpfs tmpfs /var/log
mount --bind passwd /etc/passwd && mount --bind hosts /etc/hosts
hostname "$1"
echo booted
until ip address add "$2/24" dev eth0 2>/dev/null; do sleep 0.1; done
ip link set eth0 up && ip link set lo up
"$3" -D -e -f "$0/sshd_config" &
wait
"""
SSHD = """
HostKey {folder}/key
AuthorizedKeysFile {folder}/key.pub
StrictModes no
PasswordAuthentication no
PidFile none
SetEnv HF_HOME={models} HF_HUB_OFFLINE=1 RAY_TMPDIR=/run/disk/tmp TMPDIR=/run/disk/tmp
"""


@pytest.mark.parametrize("name", ["cluster", "local"])
def test_a_cluster_file_passes_rays_schema_and_is_closed(name):
    import jsonschema
    import ray

    config = yaml.safe_load((ROOT / f"deploy/{name}.yaml").read_text())
    jsonschema.validate(config, json.loads((Path(ray.__file__).parent / "autoscaler/ray-schema.json").read_text()))
    assert config["auth_mode"] == "token" and "--dashboard-host=127.0.0.1" in config["head_start_ray_commands"][-1]
    assert all(kind["node_config"]["SecurityGroupIds"] for kind in config.get("available_node_types", {}).values())
    assert all((ROOT / path).exists() for path in config["file_mounts"].values())


def shell(line):
    subprocess.run(line, shell=True, check=True)


@pytest.fixture
def machines(tmp_path):
    require_isolation("sshd", "ssh", "rsync", "ip", "make")
    if Path("/proc/self/uid_map").read_text().split()[2] == "1" or os.getuid():
        pytest.skip("sshd needs root.")
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    (tmp_path / "passwd").write_text("tester:*:0:0::/run/disk/home:/bin/bash\nsshd:*:999:999::/run/sshd:/bin/false\n")
    (tmp_path / "hosts").write_text(
        "127.0.0.1 localhost\n" + "".join(f"{ip} {name}\n" for name, ip in MACHINES.items())
    )
    (tmp_path / "sshd_config").write_text(SSHD.format(folder=tmp_path, models=HF_HOME))
    with ExitStack() as stack:
        shell("ip link add switch type bridge && ip address add 10.77.0.1/24 dev switch && ip link set switch up")
        stack.callback(shell, "ip link delete switch")
        started = {}
        for name, ip in MACHINES.items():
            (tmp_path / name / "tmp").mkdir(parents=True)
            private_ray(tmp_path / name / "home")
            (tmp_path / name / "home/vanta").mkdir()  # As a user's clone would be.
            unshare = ("unshare", "--net", "--mount", "--uts", "--pid", "--fork", "--mount-proc", "--kill-child")
            boot = ("bash", "-c", BOOT, tmp_path, name, ip, shutil.which("sshd"))
            started[name] = machine = stack.enter_context(Spawned(tmp_path, *unshare, *boot))
            machine.says("booted")
            shell(f"ip link add {name} up master switch type veth peer name eth0 netns {machine.process.pid}")
            wait_for(lambda own=ip: is_open(22, own), 10)
        yield started


@pytest.mark.cluster
def test_ray_up_and_ray_submit_run_the_kitchen_and_a_sweep(machines, tmp_path):
    require_model()
    text, file, home = (ROOT / "deploy/local.yaml").read_text(), tmp_path / "local.yaml", tmp_path / "head/home"
    values = {"HEAD": MACHINES["head"], "WORKERS": MACHINES["worker"], "USER": "tester", "KEY-FILE": tmp_path / "key"}
    for name, value in (values | {"STORAGE": tmp_path / "shared", "ENVIRONMENT": sys.prefix}).items():
        text = text.replace(f"YOUR-{name}", str(value))
    file.write_text(text)
    laptop = private_ray(tmp_path / "laptop") | dict.fromkeys(("TMPDIR", "RAY_TMPDIR"), tmp_path / "laptop")

    def start(*command):
        return Spawned(
            tmp_path, "env", "-u", "RAY_ADDRESS", "-u", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", *command, **laptop
        )

    def ray(*arguments):
        return start(BIN / "ray", *arguments).ends_with(0)

    def make(target, *arguments):
        settings = (f"BIN={BIN}", f"CLUSTER={file}", f"ARGS={' '.join(map(str, arguments))}")
        return start("make", "--assume-old=setup", target, *settings)

    ray("up", "--yes", file)
    ray("rsync-up", file, kitchen_file("mini_kitchen_microwave_kettle_light_slider-v0.hdf5"), "~/kitchen.hdf5")
    kitchen = ("kitchen.hdf5", "--env", "kitchen-complete-v0", "--vlm", "reference", *TINY_FLAGS, "--set", "episodes=2")
    assert f"source {code_version()['source']}" in make("submit", "run", *kitchen, "--out", "kitchen").ends_with(0)
    found = results(home / "kitchen")
    assert found["episodes"] == 2 and found["segmentation"]["named_accuracy"] > 0.8 and found["code"] == code_version()

    ray("submit", file, "pipeline/main.py")
    with (home / "runs/demo-sweep/table.csv").open() as table:
        assert [row["status"] for row in csv.DictReader(table)] == ["done"] * 6
    reports = (home / "runs/demo-sweep").rglob("result.json")
    assert {json.loads(report.read_text().splitlines()[-1])["hostname"] for report in reports} == set(MACHINES)

    ray("up", "--yes", file)  # A restart, after which the worker joins again.
    assert not is_open(8265, MACHINES["head"])
    with make("dashboard"):
        wait_for(lambda: is_open(8265))
        with pytest.raises(HTTPError, match="401"):
            urlopen("http://127.0.0.1:8265/api/jobs/")
        assert '"nodes": 2' in make("job", "doctor", "--vlm", "reference", "--json").ends_with(0)

    ray("exec", file, "pgrep raylet && bash ~/vanta-src/deploy/node.sh && sleep 5 && ! pgrep raylet")
