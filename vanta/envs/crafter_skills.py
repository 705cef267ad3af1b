"""Crafter's default skills, one for each achievement."""

from vanta.skills.vocabulary import Skill

# Tuned for SigLIP 2 on the close-ups of these achievements.
SKILLS = (
    Skill("collect-coal", "pixel art of black lumps of coal in grey rock"),
    Skill("collect-diamond", "pixel art of blue diamonds in grey rock"),
    Skill("collect-drink", "pixel art of a blue drop of water"),
    Skill("collect-iron", "pixel art of orange specks of iron ore in grey rock"),
    Skill("collect-sapling", "pixel art of a bright green sapling on a black background"),
    Skill("collect-stone", "pixel art of a square of grey stone on black"),
    Skill("collect-wood", "pixel art of a tree, and wooden planks"),
    Skill("defeat-skeleton", "a skeleton archer"),
    Skill("defeat-zombie", "pixel art of a green zombie man"),
    Skill("eat-cow", "pixel art of a brown and white cow"),
    Skill("eat-plant", "pixel art of a plant with red fruit"),
    Skill("make-iron-pickaxe", "a pickaxe with a white iron head"),
    Skill("make-iron-sword", "a white sword"),
    Skill("make-stone-pickaxe", "a pickaxe with a grey stone head"),
    Skill("make-stone-sword", "a dark grey stone sword"),
    Skill("make-wood-pickaxe", "a brown wooden pickaxe"),
    Skill("make-wood-sword", "a brown wooden sword"),
    Skill("place-furnace", "pixel art of a stone furnace with a fire in it"),
    Skill("place-plant", "pixel art of a dark green plant on a white background"),
    Skill("place-stone", "pixel art of a grey stone block on a white background"),
    Skill("place-table", "pixel art of a wooden crafting table with a saw and a hammer"),
    Skill("wake-up", "a man with a yellow Z"),
)
