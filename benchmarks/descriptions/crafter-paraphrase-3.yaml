- name: collect-coal
  description: the player digs black ore out of the rock
- name: collect-diamond
  description: the player digs a gem out of the rock
- name: collect-drink
  description: the player quenches their thirst at a pond
- name: collect-iron
  description: the player digs metal out of the rock
- name: collect-sapling
  description: the player finds a seedling in the meadow
- name: collect-stone
  description: the player breaks rock and takes it
- name: collect-wood
  description: the player fells a tree
- name: defeat-skeleton
  description: the player kills a bony archer
- name: defeat-zombie
  description: the player kills a green monster
- name: eat-cow
  description: the player gets meat from an animal
- name: eat-plant
  description: the player harvests a crop
- name: make-iron-pickaxe
  description: the player forges a metal mining tool
- name: make-iron-sword
  description: the player forges a metal blade
- name: make-stone-pickaxe
  description: the player builds a mining tool from rock
- name: make-stone-sword
  description: the player builds a blade from rock
- name: make-wood-pickaxe
  description: the player builds a mining tool from timber
- name: make-wood-sword
  description: the player builds a blade from timber
- name: place-furnace
  description: the player builds an oven with a fire in it
- name: place-plant
  description: the player sows a seedling
- name: place-stone
  description: the player builds a wall of rock
- name: place-table
  description: the player builds a workbench
- name: wake-up
  description: the player rests until morning
