"""The part of a run's page in which skills are reviewed and corrected."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from vanta.report.pages import colour
from vanta.report.samples import doubtful_rows, gallery_rows, timeline_rows
from vanta.skills.corrections import Corrections
from vanta.skills.labelling import Labelling
from vanta.skills.naming import DOUBTFUL
from vanta.skills.vocabulary import Skill
from vanta.vlm.backend import NONE_OF_THESE

ANSWERS, ANSWERS_IN_ALL = 16, 200
ORDERS, ORDER_LENGTH = 8, 12


@dataclass(frozen=True)
class Review:
    labelling: Labelling
    episode_numbers: Sequence[int]
    vocabulary: Sequence[Skill]
    pictures: Sequence[Sequence[str]]  # For each answer, as data URLs.
    frames: Sequence[tuple[int, int, str]]  # Episode, step and data URL.


def review_values(review: Review, skills: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """What the template shows, given the `skills` of the run's results."""
    labelling, segments = review.labelling, review.labelling.segments
    descriptions = {skill.name: skill.description for skill in review.vocabulary}
    return {
        "skills": [
            skill
            | {
                "description": descriptions.get(skill["name"]),
                "segments": np.count_nonzero(segments.label == number),
                "share": segments.lengths[segments.label == number].sum() / segments.stop[-1],
                "gallery": gallery,
            }
            | _answers(review, number)
            for number, (skill, gallery) in enumerate(zip(skills, gallery_rows(labelling), strict=True))
        ],
        "doubtful": doubtful_rows(labelling),
        "transitions": _transitions(labelling),
        "orders": _orders(labelling),
        "order_length": ORDER_LENGTH,
        "data": _script_data(review),
    }


def _answers(review: Review, skill: int) -> dict[str, Any]:
    labelling, options = review.labelling, [*(option.name for option in review.vocabulary), NONE_OF_THESE]
    answers = [
        {
            "episode": review.episode_numbers[answer.question.episode],
            "question": answer.question,
            "pictures": pictures,
            "choices": [
                (options[option], answer.probabilities[option]) for option in np.argsort(answer.probabilities)[:-3:-1]
            ],
            "agrees": options[np.argmax(answer.probabilities)] == labelling.names[skill],
        }
        for answer, pictures in zip(labelling.summary.answers, review.pictures, strict=True)
        if answer.skill == skill
    ]
    shown = min(ANSWERS, -(-ANSWERS_IN_ALL // len(labelling.names)))
    return {"answers": answers[:shown], "asked": len(answers), "agreeing": sum(bool(own["agrees"]) for own in answers)}


def _transitions(labelling: Labelling) -> list[list[int]]:
    """How often each skill (column) follows each other (row). The first row counts episodes' first skills."""
    table, count = labelling.table, len(labelling.names)
    skill = table["skill"].to_numpy()
    counts = np.zeros((count + 1, count), int)
    np.add.at(counts, (np.where(table["start"].to_numpy() == 0, 0, np.roll(skill, 1) + 1), skill), 1)
    return list(counts.tolist())


def _orders(labelling: Labelling) -> list[tuple[tuple[int, ...], int]]:
    """The commonest ways in which episodes run, each cut one skill past what is shown."""
    firsts = np.flatnonzero(labelling.table["start"].to_numpy() == 0)
    episodes = np.split(labelling.table["skill"].to_numpy(), firsts[1:])
    return Counter(tuple(skills[: ORDER_LENGTH + 1].tolist()) for skills in episodes).most_common(ORDERS)


def _script_data(review: Review) -> dict[str, Any]:
    labelling, numbers = review.labelling, review.episode_numbers
    episode, start, stop, skill, confidence = (
        labelling.table[column].to_numpy() for column in ("episode", "start", "stop", "skill", "confidence")
    )
    lengths = dict(zip(episode.tolist(), stop.tolist(), strict=True))
    # A skill without a name has no confidence.
    named = np.array([found.confidence > 0 for found in labelling.summary.skills])
    certainty = np.where(named[skill], confidence, labelling.likeness)

    def segment(row: int) -> list[float]:
        return [int(start[row]), int(stop[row]), int(skill[row]), round(float(certainty[row]), 2)]

    def place(row: int) -> dict[str, int]:
        return {"episode": numbers[episode[row]], "length": lengths[episode[row]]}

    earlier = Corrections(**labelling.summary.corrections)
    return {
        "names": labelling.names,
        "colours": list(map(colour, range(len(named) + 1))),
        "measures": np.where(named, "confidence", "likeness").tolist(),
        "doubtful": DOUBTFUL,
        "cards": {
            row: place(row) | {"segments": [segment(row)]}
            for row in chain(doubtful_rows(labelling), *gallery_rows(labelling))
        },
        "timelines": [place(rows[0]) | {"segments": list(map(segment, rows))} for rows in timeline_rows(labelling)],
        "frames": sorted((numbers[own], step, url) for own, step, url in review.frames),
        "found": list(dict.fromkeys(labelling.summary.found_names or labelling.names)),
        "renamed": list(earlier.new_names.items()),
        "merged": list(earlier.merge),
        "stretches": [stretch.model_dump() for stretch in earlier.segments],
    }
