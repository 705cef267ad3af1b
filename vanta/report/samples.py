"""Which segments, episodes and frames a run's page shows. A page has room for only so many."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, zip_longest

import numpy as np

from vanta.arrays import Array
from vanta.skills.labelling import Labelling
from vanta.video.footage import Moment

DOUBTFUL_CARDS = 12
GALLERY_CARDS, GALLERY_CARDS_IN_ALL = 4, 120
MAX_TIMELINES, MAX_TIMELINE_SEGMENTS = 1000, 40_000
MAX_FRAMES, MAX_FRAMES_IN_SEGMENT = 1200, 16


def doubtful_rows(labelling: Labelling) -> list[int]:
    """The least certain segments. A doubtful name lowers all of its segments, so no skill may fill the list."""
    skill, taken = labelling.table["skill"].to_numpy(), Counter[int]()
    share = max(DOUBTFUL_CARDS // len(labelling.names), 4)

    def has_room(row: int) -> bool:
        taken[skill[row]] += 1
        return taken[skill[row]] <= share

    return list(islice(filter(has_room, labelling.by_doubt.tolist()), DOUBTFUL_CARDS))


def gallery_rows(labelling: Labelling) -> list[list[int]]:
    """For each skill, segments at even ranks of certainty, so that a gallery is a fair sample."""
    order, count = labelling.by_doubt[::-1], len(labelling.names)
    skills, cards = labelling.table["skill"].to_numpy()[order], min(GALLERY_CARDS, -(-GALLERY_CARDS_IN_ALL // count))
    ranked = [order[skills == skill] for skill in range(count)]
    return [rows[np.unique((2 * np.arange(cards) + 1) * len(rows) // (2 * cards))].tolist() for rows in ranked]


def timeline_rows(labelling: Labelling) -> list[Array]:
    """Each shown episode's segments. The episode with the least certain segment comes first."""
    episode = labelling.table["episode"].to_numpy()
    rows = np.split(np.arange(len(episode)), np.flatnonzero(np.diff(episode)) + 1)
    shown, room = [], MAX_TIMELINE_SEGMENTS
    for number in islice(dict.fromkeys(episode[labelling.by_doubt].tolist()), MAX_TIMELINES):
        shown.append(rows[number][:MAX_TIMELINE_SEGMENTS])
        if (room := room - len(rows[number])) <= 0:
            break
    return shown


def wanted_moments(labelling: Labelling) -> list[Moment]:
    """The frames to draw, most useful first: those of the cards, then those of the timelines."""
    episode, start, stop = (labelling.table[column].to_numpy() for column in ("episode", "start", "stop"))

    def across(row: int, parts: int) -> Iterator[Moment]:
        length = stop[row] - start[row]
        return ((int(episode[row]), int(start[row] + length * part // parts)) for part in range(parts + 1))

    galleries = (row for row in chain(*zip_longest(*gallery_rows(labelling))) if row is not None)
    cards = (moment for row in chain(doubtful_rows(labelling), galleries) for moment in across(row, 2))
    # An even number of parts shares the cards' middle frames.
    parts = max(min(MAX_FRAMES // len(episode), MAX_FRAMES_IN_SEGMENT) // 2 * 2, 2)
    timelines = (
        moment for row in islice(chain(*timeline_rows(labelling)), MAX_FRAMES) for moment in across(row, parts)
    )
    return list(dict.fromkeys(chain(cards, timelines)))[:MAX_FRAMES]
