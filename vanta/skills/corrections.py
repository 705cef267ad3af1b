"""A user's corrections to the skills, which override discovery."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
import pyarrow as pa
from pydantic import AfterValidator, Field

from vanta.arrays import Array
from vanta.datasets.steps import Steps
from vanta.errors import UserError
from vanta.settings import Section
from vanta.skills.labelling import FoundSkill, Labelling
from vanta.skills.vocabulary import plain_name, tidy
from vanta.spreadsheets import SUFFIXES, read_rows, whole_number
from vanta.textfiles import read_yaml, validated

PLACE = ("episode", "start", "stop")
WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")
Name = Annotated[str, AfterValidator(tidy)]


class Stretch(Section):
    episode: int = Field(ge=0)
    start: int = Field(ge=0)
    stop: int = Field(ge=1)
    name: Name = Field(min_length=1)


class Corrections(Section):
    rename: dict[Name, Name] = Field(default_factory=dict)
    merge: dict[Name, list[Name]] = Field(default_factory=dict)
    segments: list[Stretch] = Field(default_factory=list)

    @property
    def new_names(self) -> dict[str, str]:
        return self.rename | {old: new for new, group in self.merge.items() for old in group}


class EditedExport(Corrections):
    """A run's exported segments, of which only those that differ from what is found are corrections."""

    skills: list[str]  # The `skill` cell of each.


def read_corrections(path: Path, lengths: Sequence[int]) -> Corrections:
    """Read the file, and check its segments against the lengths of the dataset's episodes."""
    corrections = _from_table(path) if path.suffix.lower() in SUFFIXES else _from_yaml(path)
    changed = [*corrections.rename, *(name for names in corrections.merge.values() for name in names)]
    if twice := [name for name in changed if changed.count(name) > 1]:
        raise UserError(f"{path} renames or merges {twice[0]!r} twice.")
    if not all((*corrections.rename.values(), *corrections.merge)):
        raise UserError(f"{path} gives a skill an empty name.")
    reached = (-1, 0)
    for stretch in sorted(corrections.segments, key=lambda stretch: (stretch.episode, stretch.start)):
        where = f"{path} has steps {stretch.start} to {stretch.stop} of episode {stretch.episode}"
        if stretch.episode >= len(lengths):
            raise UserError(f"{where}, but the last episode is {len(lengths) - 1}.")
        if not stretch.start < stretch.stop <= lengths[stretch.episode]:
            raise UserError(f"{where}, which is no stretch of its {lengths[stretch.episode]} steps.")
        if (stretch.episode, stretch.start) < reached:
            raise UserError(f"{where}, which overlap another correction.")
        reached = (stretch.episode, stretch.stop)
    return corrections


def _from_yaml(path: Path) -> Corrections:
    content = None if path.suffix.lower() in WORKBOOKS else read_yaml(path, as_text=True) or {}
    if not isinstance(content, dict):
        raise UserError(f"{path} must be YAML with rename, merge or segments, or a table saved as .csv or .tsv.")
    # A heading with nothing below it is an empty text.
    return validated(Corrections, {key: value for key, value in content.items() if value != ""}, str(path))


def _from_table(path: Path) -> Corrections:
    stretches, skills, exported = [], [], False
    for where, row in read_rows(path, (*PLACE, "name")):
        place = {column: whole_number(row, column, where) for column in PLACE}
        stretches.append(validated(Stretch, place | {"name": row["name"]}, f"{where},"))
        skills.append(row.get("skill", ""))
        exported = "confidence" in row
    return EditedExport(segments=stretches, skills=skills) if exported else Corrections(segments=stretches)


def apply_corrections(
    corrections: Corrections, labelling: Labelling, steps: Steps, hindsight: Array, episodes: Sequence[int]
) -> Labelling:
    """`episodes` are the dataset's numbers for those in `steps`. What the user set has a confidence of 1."""
    skills, moved_to = _renamed(corrections, labelling.summary.skills)
    found = labelling.segments
    labels, certain = moved_to[found.spread(found.label)], np.zeros(len(steps), bool)
    first_step = dict(zip(episodes, steps.edges.tolist(), strict=False))
    if isinstance(corrections, EditedExport):
        corrections = _edits(corrections, labelling.names, labels, first_step)
    for stretch in corrections.segments:
        if span := _span(stretch, first_step):
            if stretch.name not in (skill.name for skill in skills):
                skills.append(FoundSkill(stretch.name, 1.0))
            labels[span], certain[span] = [skill.name for skill in skills].index(stretch.name), True

    kept, labels = np.unique(labels, return_inverse=True)
    summary = labelling.summary
    ends = [steps.edges[answer.question.episode] + answer.question.stop - 1 for answer in summary.answers]
    answers = [replace(answer, skill=int(labels[end])) for answer, end in zip(summary.answers, ends, strict=True)]
    summary = replace(summary, skills=[skills[index] for index in kept], answers=answers)
    corrected = Labelling.of([(labels, steps, hindsight)], summary)
    touched = np.logical_or.reduceat(certain, corrected.segments.start)
    confidence = pa.array(np.where(touched, 1.0, corrected.table["confidence"]))
    column = corrected.table.column_names.index("confidence")
    return replace(
        corrected,
        table=corrected.table.set_column(column, "confidence", confidence),
        summary=replace(corrected.summary, corrections=corrections.model_dump(), found_names=labelling.names),
    )


def _span(stretch: Stretch, first_step: dict[int, int]) -> slice | None:
    """None where the run does not use the episode."""
    first = first_step.get(stretch.episode)
    return None if first is None else slice(first + stretch.start, first + stretch.stop)


def _edits(export: EditedExport, names: list[str], labels: Array, first_step: dict[int, int]) -> Corrections:
    # Spreadsheets capitalise what is typed, and turn "true" into "TRUE".
    spellings = {plain_name(name): name for name in names}
    edits: list[Stretch] = []
    name_of: dict[str, str] = {}
    for stretch, skill in zip(export.segments, export.skills, strict=True):
        if not (span := _span(stretch, first_step)):
            continue
        name = stretch.name if stretch.name in names else spellings.get(plain_name(stretch.name), stretch.name)
        if any(names[label] != name for label in set(labels[span].tolist())):
            edits.append(stretch.model_copy(update={"name": name}))
        elif skill and name_of.setdefault(skill, name) != name:
            raise UserError(
                f"The corrections give skill {skill} to both {name_of[skill]!r} and {name!r}.\n"
                "Only a row's name sets its skill: edit that, and undo or delete the column `skill`."
            )
    return Corrections(segments=edits)


def _renamed(corrections: Corrections, found: Sequence[FoundSkill]) -> tuple[list[FoundSkill], Array]:
    """The skills under their new names, and for each the number of the skill that its steps go to."""
    names = [skill.name for skill in found]
    new_names = corrections.new_names
    for old in new_names:
        if old not in names:
            raise UserError(f"The corrections name {old!r}, but this run found {', '.join(dict.fromkeys(names))}.")
    skills = [FoundSkill(new_names[skill.name], 1.0) if skill.name in new_names else skill for skill in found]
    names = [skill.name for skill in skills]
    return skills, np.array([names.index(name) if name in corrections.merge else own for own, name in enumerate(names)])
