- name: collect-coal
  description: an icon of coal
- name: collect-diamond
  description: an icon of a diamond
- name: collect-drink
  description: an icon of water
- name: collect-iron
  description: an icon of iron ore
- name: collect-sapling
  description: an icon of a sapling
- name: collect-stone
  description: an icon of a stone
- name: collect-wood
  description: an icon of a log of wood
- name: defeat-skeleton
  description: an icon of a skeleton
- name: defeat-zombie
  description: an icon of a zombie
- name: eat-cow
  description: an icon of a cow
- name: eat-plant
  description: an icon of a plant with fruit
- name: make-iron-pickaxe
  description: an icon of an iron pickaxe
- name: make-iron-sword
  description: an icon of an iron sword
- name: make-stone-pickaxe
  description: an icon of a stone pickaxe
- name: make-stone-sword
  description: an icon of a stone sword
- name: make-wood-pickaxe
  description: an icon of a wooden pickaxe
- name: make-wood-sword
  description: an icon of a wooden sword
- name: place-furnace
  description: an icon of a furnace
- name: place-plant
  description: an icon of a small plant in the grass
- name: place-stone
  description: an icon of a stone wall
- name: place-table
  description: an icon of a crafting table
- name: wake-up
  description: an icon of a sleeping person
