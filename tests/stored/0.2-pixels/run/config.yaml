format_version: 1
dataset: ./data
env: MiniGrid-DoorKey-5x5-v0:pixels
method: no-vlm
seed: 0
episodes: 1
skills_file: null
corrections: null
cpu_seconds: null
film: true
data:
  fraction: 1.0
  memory_gb: 2.0
  observations: null
  camera: null
  gripper: null
  frame_stride: null
  image_model: microsoft/resnet-18
rewards:
  from_env: false
vision:
  updates: 100
  channels: 2
  memory: 2
skills:
  start: effects
  hindsight: true
  guidance: none
  codes: null
  min_length: null
  cut_at: 0.6
  rounds: 4
  updates: 20
  commitment: 1.0
  smoothness: 0.01
vlm:
  model: auto
  backend: auto
  url: null
  key_variable: VANTA_VLM_API_KEY
  max_queries: 120
  pictures: close-up
  orders: 2
  actors: null
  gpus_per_actor: 1
  engine: {}
  batch_size: 8
  timeout: 120.0
  retries: 4
  error_rate: 0.0
low:
  updates: 300
  batch_size: 128
  width: 16
  learning_rate: 0.002
  chunk: 8
  position_targets: true
  input_noise: 0.05
  focus: true
  advantage_strength: 0.5
  advantage_reward: skill
  expectile: 0.7
high:
  updates: 50
  discount: 0.99
  conservatism: 0.01
  state: effects
  proposals: previous-skill
  proposal_threshold: 0.03
baseline:
  short_budget: false
  width: null
  batch_size: null
  learning_rate: null
  target_rate: null
  conservatism: null
  expectile: null
  advantage_strength: null
  outcome: null
  horizon: null
