# Machines that you already have: Linux, with Python 3.11 or later, rsync and libosmesa6, on a private network.
# Use it from the project's folder, as docs/cluster.md describes:
#   ray up deploy/local.yaml
#   ray submit deploy/local.yaml pipeline/main.py

# ---- Fill in each value that starts with YOUR. ----
provider:
  type: local
  head_ip: YOUR-HEAD
  worker_ips: [YOUR-WORKERS]

auth:
  ssh_user: YOUR-USER
  ssh_private_key: YOUR-KEY-FILE # Ray copies it to the head, so use a key that opens these machines alone.

setup_commands:
  # VANTA_HOME: a folder that every machine mounts at the same path, or a URI such as s3://bucket/vanta.
  # A Python environment: a new folder such as ~/vanta-venv, or one of your own that has vanta and is left as it is.
  # Add ` vllm` to install that extra.
  - bash ~/vanta-src/deploy/setup.sh YOUR-STORAGE YOUR-ENVIRONMENT
# ---- The rest works as it is. ----

cluster_name: vanta-local
auth_mode: token

# Ray reads every file that is named here, so the whole folder, with its .venv and runs, would be slow.
file_mounts:
  ~/vanta-src/vanta: vanta
  ~/vanta-src/pipeline: pipeline
  ~/vanta-src/actors: actors
  ~/vanta-src/tasks: tasks
  ~/vanta-src/examples: examples
  ~/vanta-src/deploy: deploy
  ~/vanta-src/pyproject.toml: pyproject.toml
  ~/vanta-src/constraints.txt: constraints.txt
  ~/vanta-src/README.md: README.md
  ~/vanta-src/LICENSE: LICENSE
rsync_exclude: [__pycache__]

head_start_ray_commands:
  # With this provider, the second autoscaler of Ray 2.61 starts no worker.
  - RAY_enable_autoscaler_v2=0 bash ~/vanta-src/deploy/node.sh ray start --head --port=6379
    --dashboard-host=127.0.0.1 --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - bash ~/vanta-src/deploy/node.sh ray start --address=$RAY_HEAD_IP:6379
