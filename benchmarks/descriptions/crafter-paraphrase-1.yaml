- name: collect-coal
  description: mine a lump of coal
- name: collect-diamond
  description: mine a diamond
- name: collect-drink
  description: drink water from a lake
- name: collect-iron
  description: mine iron ore
- name: collect-sapling
  description: pick a sapling from the grass
- name: collect-stone
  description: mine a block of stone
- name: collect-wood
  description: chop a tree for wood
- name: defeat-skeleton
  description: fight a skeleton
- name: defeat-zombie
  description: fight a zombie
- name: eat-cow
  description: hunt and eat a cow
- name: eat-plant
  description: eat the fruit of a ripe plant
- name: make-iron-pickaxe
  description: craft an iron pickaxe
- name: make-iron-sword
  description: craft an iron sword
- name: make-stone-pickaxe
  description: craft a stone pickaxe
- name: make-stone-sword
  description: craft a stone sword
- name: make-wood-pickaxe
  description: craft a wooden pickaxe
- name: make-wood-sword
  description: craft a wooden sword
- name: place-furnace
  description: put down a furnace
- name: place-plant
  description: plant a sapling in the grass
- name: place-stone
  description: put down a block of stone
- name: place-table
  description: put down a crafting table
- name: wake-up
  description: sleep and wake up
