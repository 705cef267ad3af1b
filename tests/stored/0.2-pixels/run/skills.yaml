- name: pick-up-key
  description: a pixel art key
- name: open-door
  description: a door, drawn as a square with a small dash or dot on the right
- name: reach-goal
  description: a plain bright green tile
- name: pick-up-ball
  description: a round ball, drawn as a filled circle
- name: open-box
  description: a box outline divided into two halves
- name: put-down
  description: a plain solid black tile
