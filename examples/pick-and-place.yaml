# For recordings in which a hand moves one object to a plate, such as Isaac GR00T's demonstration data.
- name: pick-up
  description: a robot hand grasping a small object that lies on a kitchen counter
- name: place-on-plate
  description: a robot hand putting food on a round plate
