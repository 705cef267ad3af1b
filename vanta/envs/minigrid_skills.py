"""MiniGrid's default skills."""

from vanta.skills.vocabulary import Skill

# Tuned for SigLIP 2 on the close-ups of these objects, in all six colours.
SKILLS = (
    Skill("pick-up-key", "a pixel art key"),
    Skill("open-door", "a door, drawn as a square with a small dash or dot on the right"),
    Skill("reach-goal", "a plain bright green tile"),
    Skill("pick-up-ball", "a round ball, drawn as a filled circle"),
    Skill("open-box", "a box outline divided into two halves"),
    Skill("put-down", "a plain solid black tile"),
)
