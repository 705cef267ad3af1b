# A CPU head and autoscaling GPU workers on AWS. It passes Ray's schema, and has not been run on a cloud.
# Use it from the project's folder, as docs/cluster.md describes:
#   ray up deploy/cluster.yaml
#   ray submit deploy/cluster.yaml pipeline/main.py

# ---- Fill in each value that starts with YOUR. ----
provider:
  type: aws
  region: YOUR-REGION
  cache_stopped_nodes: false # Released workers are terminated, and their disks with them.

setup_commands:
  # VANTA_HOME, the Python environment to make, and the extras to install in it.
  - bash ~/vanta-src/deploy/setup.sh s3://YOUR-BUCKET/vanta ~/vanta-venv vllm

available_node_types:
  head:
    node_config: &node
      # Ubuntu 24.04 with NVIDIA's driver, such as the Deep Learning Base OSS Nvidia Driver GPU AMI.
      ImageId: YOUR-AMI
      # A group that admits SSH from your address, any traffic from its own members, and nothing else.
      # The group that Ray would make admits SSH from anywhere.
      SecurityGroupIds: [YOUR-SECURITY-GROUP]
      # A role that may use the bucket, and start instances with this role.
      IamInstanceProfile: {Name: YOUR-INSTANCE-PROFILE}
      # ---- The rest works as it is. ----
      InstanceType: m6i.4xlarge
      MetadataOptions: {HttpTokens: required}
      BlockDeviceMappings:
        - {DeviceName: /dev/sda1, Ebs: {VolumeSize: 300, VolumeType: gp3, Encrypted: true}}
    resources: {CPU: 14} # Two cores are left to Ray and the driver.
    max_workers: 0
  gpu:
    node_config:
      <<: *node
      InstanceType: g6e.2xlarge # One L40S with 48 GB, which holds the default VLM.
    resources: {CPU: 8, GPU: 1}
    min_workers: 0
    max_workers: 4

cluster_name: vanta
head_node_type: head
max_workers: 4
idle_timeout_minutes: 5
auth_mode: token
auth:
  ssh_user: ubuntu

initialization_commands:
  - sudo apt-get -o DPkg::Lock::Timeout=600 update -qq
  - sudo apt-get -o DPkg::Lock::Timeout=600 install -y -qq libosmesa6 python3-venv python3-dev
head_setup_commands:
  - python -m pip install --quiet boto3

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
  - bash ~/vanta-src/deploy/node.sh ray start --head --port=6379 --dashboard-host=127.0.0.1
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - bash ~/vanta-src/deploy/node.sh ray start --address=$RAY_HEAD_IP:6379
