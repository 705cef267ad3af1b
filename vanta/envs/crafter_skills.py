"""Crafter's default skills, one for each achievement."""

from vanta.skills.vocabulary import Skill

SKILLS = (
    Skill("collect-coal", "an icon of coal"),
    Skill("collect-diamond", "an icon of a diamond"),
    Skill("collect-drink", "an icon of water"),
    Skill("collect-iron", "an icon of iron ore"),
    Skill("collect-sapling", "an icon of a sapling"),
    Skill("collect-stone", "an icon of a stone"),
    Skill("collect-wood", "an icon of a log of wood"),
    Skill("defeat-skeleton", "an icon of a skeleton"),
    Skill("defeat-zombie", "an icon of a zombie"),
    Skill("eat-cow", "an icon of a cow"),
    Skill("eat-plant", "an icon of a plant with fruit"),
    Skill("make-iron-pickaxe", "an icon of an iron pickaxe"),
    Skill("make-iron-sword", "an icon of an iron sword"),
    Skill("make-stone-pickaxe", "an icon of a stone pickaxe"),
    Skill("make-stone-sword", "an icon of a stone sword"),
    Skill("make-wood-pickaxe", "an icon of a wooden pickaxe"),
    Skill("make-wood-sword", "an icon of a wooden sword"),
    Skill("place-furnace", "an icon of a furnace"),
    Skill("place-plant", "an icon of a small plant in the grass"),
    Skill("place-stone", "an icon of a stone wall"),
    Skill("place-table", "an icon of a crafting table"),
    Skill("wake-up", "an icon of a sleeping person"),
)
