"""A scripted MiniGrid player. It opens doors and boxes, fetches keys and clears the way to a goal or a ball."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from minigrid.core.actions import Actions

from vanta.arrays import Array
from vanta.errors import UserError

Cell = tuple[int, int]
Wish = tuple[Callable[[Cell], bool], Actions]  # Which cells to face, and what to do then.
HEADINGS = ((1, 0), (0, 1), (-1, 0), (0, -1))
SLIPS = (Actions.left, Actions.right, Actions.forward)


class Planner:
    """Plans again at every step. It slips with probability `slip`, and only wanders after `patience` steps.

    With `explores` it walks only to what it has seen, as a learner with a partial view must.
    """

    def __init__(
        self, world: Any, rng: np.random.Generator, explores: bool, slip: float = 0.0, patience: float = np.inf
    ) -> None:
        self._world, self._rng, self._slip, self._patience = world, rng, slip, patience
        self._prize = getattr(world, "obj", None)
        self._unseen = {cell for cell in np.ndindex(world.width, world.height) if explores}
        self._doors = [cell for cell, thing in self._things() if thing.type == "door"]

    def __call__(self, observation: Array) -> int:
        if self._world.step_count >= self._patience:
            return self._any_move()
        self._look()
        if self._rng.random() < self._slip:
            return self._any_move()
        faced = self._first_steps()
        for wanted, finish in self._wishes():
            for cell, action in faced.items():
                if wanted(cell):
                    return int(finish if action is None else action)
        if self._slip:
            return self._any_move()
        raise UserError(
            "The planner finds no way through this task. It solves those that end on a goal square or by picking up "
            "one object, such as DoorKey, MultiRoom, KeyCorridor, ObstructedMaze, FourRooms and the lava crossings."
        )

    def _any_move(self) -> int:
        return int(SLIPS[self._rng.integers(len(SLIPS))])

    def _wishes(self) -> Iterator[Wish]:
        """What is worth doing, most urgent first."""
        held, locked = self._world.carrying, {cell for cell in self._doors if self._at(cell).is_locked}
        colours = {self._at(cell).color for cell in locked}

        def seen(test: Callable[[Any], bool]) -> Callable[[Cell], bool]:
            return lambda cell: cell not in self._unseen and (thing := self._at(cell)) is not None and test(thing)

        def is_needed_key(thing: Any) -> bool:
            return bool(thing.type == "key" and thing.color in colours)

        def blocks(cell: Cell) -> bool:
            return not locked.isdisjoint(_around(cell)) and seen(lambda thing: thing.type == "ball")(cell)

        put_down: Wish = (lambda cell: self._is_out_of_the_way(cell, locked), Actions.drop)
        yield seen(lambda thing: thing.type == "goal"), Actions.forward
        if held and is_needed_key(held):
            yield lambda cell: cell in locked - self._unseen and self._at(cell).color == held.color, Actions.toggle
        elif held and (self._prize or locked):
            yield put_down
        elif not held:
            yield seen(lambda thing: thing is self._prize), Actions.pickup
            yield blocks, Actions.pickup
            yield seen(is_needed_key), Actions.pickup
        if locked:
            yield seen(lambda thing: thing.type == "box" and thing is not self._prize), Actions.toggle
        yield seen(lambda thing: thing.type == "door" and not thing.is_open and not thing.is_locked), Actions.toggle
        yield self._unseen.__contains__, Actions.left
        if held:  # Hands that hold a key cannot clear the way to its door.
            yield put_down

    def _is_out_of_the_way(self, spot: Cell, locked: set[Cell]) -> bool:
        """Whether something put down there leaves all that is still needed within reach."""
        if spot in self._unseen or self._at(spot) is not None or not locked.isdisjoint(_around(spot)):
            return False
        start = tuple(self._world.agent_pos)
        reached, frontier = {start, spot}, [start]
        while frontier:
            for cell in _around(frontier.pop()):
                thing = self._at(cell)
                if cell not in reached and (thing is None or thing.type != "wall"):
                    reached.add(cell)
                    frontier.append(cell)
        needed = {cell for cell, thing in self._things() if thing is self._prize or (locked and thing.type != "wall")}
        return spot != start and needed <= reached

    def _first_steps(self) -> dict[Cell, Actions | None]:
        """Each cell that can be faced, nearest first, with the first step there. That is None for the cell ahead."""
        start = (*map(int, self._world.agent_pos), int(self._world.agent_dir))
        first_step: dict[tuple[int, ...], Actions | None] = {start: None}
        faced: dict[Cell, Actions | None] = {}
        frontier: deque[tuple[int, ...]] = deque([start])
        while frontier:
            x, y, heading = pose = frontier.popleft()
            ahead = (x + HEADINGS[heading][0], y + HEADINGS[heading][1])
            faced.setdefault(ahead, first_step[pose])
            thing = self._at(ahead)
            moves = [(Actions.left, (x, y, (heading - 1) % 4)), (Actions.right, (x, y, (heading + 1) % 4))]
            if ahead not in self._unseen and (thing is None or (thing.can_overlap() and thing.type != "lava")):
                moves.insert(0, (Actions.forward, (*ahead, heading)))
            for action, reached in moves:
                if reached not in first_step:
                    first_step[reached] = action if pose == start else first_step[pose]
                    frontier.append(reached)
        return faced

    def _look(self) -> None:
        if self._unseen:
            world, size = self._world, self._world.agent_view_size
            across, down = np.nonzero(world.gen_obs_grid()[1])
            ahead, aside = np.outer(size - 1 - down, world.dir_vec), np.outer(across - size // 2, world.right_vec)
            cells = world.agent_pos + ahead + aside
            self._unseen.difference_update(map(tuple, cells.tolist()))

    def _things(self) -> Iterator[tuple[Cell, Any]]:
        width = self._world.width
        return (((i % width, i // width), thing) for i, thing in enumerate(self._world.grid.grid) if thing is not None)

    def _at(self, cell: Cell) -> Any:
        return self._world.grid.get(*cell)


def _around(cell: Cell) -> list[Cell]:
    return [(cell[0] + x, cell[1] + y) for x, y in HEADINGS]
