"""A scripted Crafter player. It has no map: it reacts to what is on the screen, as an agent that sees pixels must."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

import numpy as np
from crafter import constants

from vanta.arrays import Array
from vanta.envs.crafter_view import COLUMNS, ROWS, Cell

Screen = tuple[list[Cell], dict[str, int], float]

MIDDLE = COLUMNS * ROWS // 2
STRIDES = {"move_left": -ROWS, "move_right": ROWS, "move_up": -1, "move_down": 1}
MOVES = tuple(STRIDES)
NEIGHBOURS = [
    [
        (move, place + stride)
        for move, stride in STRIDES.items()
        if 0 <= place + stride < COLUMNS * ROWS and abs((place + stride) % ROWS - place % ROWS) <= 1
    ]
    for place in range(COLUMNS * ROWS)
]
WITHIN_REACH = [MIDDLE + across + down for across in (-ROWS, 0, ROWS) for down in (-1, 0, 1)]
TOOLS = ("wood_pickaxe", "stone_pickaxe", "wood_sword", "stone_sword", "iron_pickaxe", "iron_sword")
# The progress at which a learner uses each skill in half of its episodes. It always uses those not listed.
DIFFICULTY = {
    "collect_sapling": 0.15,
    "collect_drink": 0.3,
    "wake_up": 0.3,
    "place_table": 0.35,
    "eat_cow": 0.65,
    "defeat_zombie": 0.65,
    "make_wood_pickaxe": 0.75,
    "make_wood_sword": 0.8,
    "collect_stone": 0.85,
    "place_stone": 0.85,
    "collect_coal": 0.95,
    "make_stone_pickaxe": 1.0,
    "make_stone_sword": 1.0,
    "place_furnace": 1.05,
    "defeat_skeleton": 1.2,
    "collect_iron": 1.2,
    "make_iron_pickaxe": 1.3,
    "make_iron_sword": 1.3,
}
DIFFICULTY_BLUR = 0.15
MOST_SLIPS, FEWEST_SLIPS = 0.5, 0.15
DETOUR_STEPS = 6
TURN = 0.1


@dataclass(frozen=True)
class Habits:
    """Fixed for an episode. `slip` is the chance of a random action, and `detour` that of starting to wander."""

    slip: float = 0.0
    detour: float = 0.0
    ignored: Collection[str] = ()

    @classmethod
    def of_a_learner(cls, rng: np.random.Generator) -> "Habits":
        """Like a checkpoint from anywhere in training: later ones slip less, and have learned more of the game."""
        progress = rng.random()
        slip = MOST_SLIPS + progress * (FEWEST_SLIPS - MOST_SLIPS)
        ignored = {skill for skill, level in DIFFICULTY.items() if progress < rng.logistic(level, DIFFICULTY_BLUR)}
        return cls(slip, slip / 10, ignored)


class Sight:
    """One screen, and the shortest ways across it."""

    def __init__(self, cells: list[Cell]) -> None:
        self.things = [thing or material for material, thing in cells]
        self.forward = str(self.things[MIDDLE]).replace("player-", "move_")
        self.faced = self.things[MIDDLE + STRIDES.get(self.forward, 0)]
        self.near = {self.things[place] for place in WITHIN_REACH}
        self.open_moves = [move for move, place in NEIGHBOURS[MIDDLE] if self.things[place] in constants.walkable]
        self.ways: dict[str | None, tuple[int, str]] = {}  # To the nearest of each kind: the steps, and the first move.
        queue, found = [(MIDDLE, 0, "")], {MIDDLE}
        for place, steps, first in queue:
            for move, beside in NEIGHBOURS[place]:
                if beside not in found:
                    found.add(beside)
                    self.ways.setdefault(self.things[beside], (steps + 1, first or move))
                    if self.things[beside] in constants.walkable:
                        queue.append((beside, steps + 1, first or move))

    def towards(self, thing: str, within: float = np.inf) -> str | None:
        return self.ways[thing][1] if thing in self.ways and self.ways[thing][0] <= within else None

    def hit(self, thing: str, within: float = np.inf) -> str | None:
        return "do" if self.faced == thing else self.towards(thing, within)

    def place(self, thing: str) -> str | None:
        return f"place_{thing}" if self.faced in constants.place[thing]["where"] else None


class ScriptedPlayer:
    def __init__(self, on_screen: Callable[[], Screen], habits: Habits, rng: np.random.Generator) -> None:
        self._on_screen, self._habits, self._rng = on_screen, habits, rng
        self._wandering = False

    def __call__(self, observation: Array) -> int:
        cells, held, daylight = self._on_screen()
        sight, habits, rng = Sight(cells), self._habits, self._rng
        self._wandering = rng.random() < (1 - 1 / DETOUR_STEPS if self._wandering else habits.detour)
        if rng.random() < habits.slip:
            action = constants.actions[rng.integers(len(constants.actions))]
        elif sight.things[MIDDLE] == "player-sleep":
            action = "noop"
        else:
            wishes = () if self._wandering else self._wishes(sight, held, daylight)
            action = next((act for skill, act in wishes if act and skill not in habits.ignored), None)
        return int(constants.actions.index(action or self._explore(sight)))

    def _wishes(self, sight: Sight, held: dict[str, int], daylight: float) -> Iterator[tuple[str, str | None]]:
        """Skills by urgency, each with its next action, or None where the screen offers no way to it."""
        yield from self._survive(sight, held, daylight)
        yield from self._build(sight, held)
        yield from self._gather(sight, held)

    def _survive(self, sight: Sight, held: dict[str, int], daylight: float) -> Iterator[tuple[str, str | None]]:
        yield "defeat_zombie", sight.hit("zombie", within=2)
        if held["health"] >= 5:
            yield "defeat_skeleton", sight.hit("skeleton", within=4)
        if held["drink"] <= 6 or (held["drink"] < 9 and sight.faced == "water"):
            yield "collect_drink", sight.hit("water")
        yield "eat_plant", sight.hit("plant-ripe")
        if held["food"] <= 7:
            yield "eat_cow", sight.hit("cow")
        if held["energy"] <= (6 if daylight > 0.8 else 1) and not {"zombie", "skeleton"} & sight.ways.keys():
            yield "wake_up", "sleep"

    def _build(self, sight: Sight, held: dict[str, int]) -> Iterator[tuple[str, str | None]]:
        if held["sapling"]:
            yield "place_plant", sight.place("plant")
        for tool in TOOLS:
            skill, recipe = f"make_{tool}", constants.make[tool]
            if held[tool] or skill in self._habits.ignored or not _has(held, recipe["uses"]):
                continue
            if set(recipe["nearby"]) <= sight.near:
                yield skill, skill
            elif "table" in sight.near:
                if held["stone"] >= 4:
                    yield "place_furnace", sight.place("furnace") or self._sidestep(sight)
            else:
                yield skill, sight.towards("table")
                if held["wood"] >= 3:
                    yield "place_table", sight.place("table")
        if held["wood"] >= 4 and not held["wood_pickaxe"] and "table" not in sight.things:
            yield "place_table", sight.place("table")
        if held["stone"] >= 6 and "furnace" not in sight.things and not held["iron"]:
            yield "place_furnace", sight.place("furnace")
        if held["stone"] >= 3 and self._rng.random() < 0.1:
            yield "place_stone", sight.place("stone")

    def _gather(self, sight: Sight, held: dict[str, int]) -> Iterator[tuple[str, str | None]]:
        starting = not any(held[item] for item in ("sapling", "wood", *TOOLS))
        if starting and "plant" not in sight.things and sight.faced == "grass":
            yield "collect_sapling", "do"
        wanted = {"diamond": 9, "iron": 2, "coal": 2, "stone": 6, "tree": 5}
        for material, enough in wanted.items():
            rule = constants.collect[material]
            (item,) = rule["receive"]
            if held[item] < enough and _has(held, rule["require"]):
                yield f"collect_{item}", sight.hit(material)
        if held["wood_pickaxe"] and sight.faced == "stone" and {"iron", "diamond"} & set(sight.things):
            yield "collect_stone", "do"  # Digs on, as ore is near.

    def _explore(self, sight: Sight) -> str:
        """The way that it faces is all that it remembers of where it was going."""
        if sight.forward in sight.open_moves and self._rng.random() > TURN:
            return sight.forward
        return self._sidestep(sight)

    def _sidestep(self, sight: Sight) -> str:
        back = -STRIDES[sight.forward]
        moves = [move for move in sight.open_moves if STRIDES[move] != back] or sight.open_moves or MOVES
        return moves[self._rng.integers(len(moves))]


def _has(held: dict[str, int], needed: dict[str, int]) -> bool:
    return all(held[item] >= amount for item, amount in needed.items())
