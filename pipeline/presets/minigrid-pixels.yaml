# The four MiniGrid tasks from pixels. docs/pixels.md has the commands that collect these datasets.
methods: [vanta, no-vlm, paper, paper-no-vlm, flat, bc, cql, iql, rvs, gcsl, wgcsl, ldcq]
grid:
  dataset:
    - data/DoorKey-complete
    - data/DoorKey-mixed
    - data/KeyCorridorS3R3-complete
    - data/KeyCorridorS3R3-mixed
    - data/MultiRoom-complete
    - data/MultiRoom-mixed
    - data/ObstructedMaze-complete
    - data/ObstructedMaze-mixed
seeds: [0, 1, 2, 3, 4]
settings: {low.updates: 5000, episodes: 100}
