"""Alternates training the codebook with rounds of questions. It sees observations and actions, never rewards."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from vanta.arrays import Array
from vanta.datasets.steps import Steps
from vanta.datasets.tensors import StepTensors
from vanta.settings import SkillSettings
from vanta.skills.checked_guide import CheckedGuide
from vanta.skills.codebook import Codebook
from vanta.skills.events import cluster_effects
from vanta.skills.guide import DirectGuide, Guide, Name
from vanta.skills.labelling import Answer, FoundSkill, Labelling, Question, Summary
from vanta.skills.segments import UNASSIGNED, absorb_scraps
from vanta.skills.vocabulary import Skill
from vanta.training import Monitor

DEFAULT_CODES = 8
REVIVALS = 3
SETTLED_SHARE = 0.01


@dataclass(frozen=True)
class Hindsight:
    directions: Array  # For each step, the effect that comes next.
    duration: float
    counted: bool = False  # Each direction is a kind already, however rare.


class Discovery:
    """Call `questions` and `learn` in turn until no questions are left, then `result`."""

    def __init__(
        self,
        data: StepTensors,
        hindsight: Hindsight,
        skills: Sequence[Skill],
        settings: SkillSettings,
        max_queries: int,
        seed: int,
        monitor: Monitor,
    ) -> None:
        self._steps, self._skills, self._settings, self._monitor = data.steps, skills, settings, monitor
        self._directions = hindsight.directions
        usual_episode = int(np.median(np.diff(data.steps.edges)))
        self._min_length = max(min(settings.min_length or round(hindsight.duration / 2), usual_episode // 6), 1)
        self._round = 0
        self._settled = False
        self._guide: Guide | None = None
        if settings.guidance == "checked":
            self._guide = CheckedGuide(data.steps, len(skills), max_queries, hindsight.directions)
        elif settings.guidance == "direct":
            self._guide = DirectGuide(data.steps, len(skills), max_queries, seed)

        if settings.start == "effects":
            self._assigned = cluster_effects(hindsight.directions, data.steps, settings.codes, hindsight.counted)
            codes = int(self._assigned.max()) + 1
        else:
            self._assigned = np.full(len(data.steps), UNASSIGNED)
            codes = settings.codes or len(skills) or DEFAULT_CODES
        self._capacity = codes + len(skills)
        self._codebook = Codebook(
            data, hindsight.directions if settings.hindsight else None, self._capacity, settings.commitment
        )
        self._codebook.active[:codes] = True
        self._labels = self._unguided = self._train(settings.updates)

    def questions(self) -> list[Question]:
        rounds_left = self._settings.rounds - self._round
        if not self._guide or not rounds_left or self._settled:
            return []
        self._pending = self._guide.questions(self._labels, rounds_left)
        return [Question.at(start, stop, self._steps) for start, stop in self._pending]

    def learn(self, answers: Array) -> None:
        assert self._guide
        self._round += 1
        self._guide.record(self._pending, answers)
        assigned = self._guide.assign(self._labels, self._assigned, self._capacity)
        if np.array_equal(assigned, self._assigned):
            return
        self._assigned = assigned
        self._codebook.follow_answers(assigned)
        if isinstance(self._guide, CheckedGuide):
            # A code whose steps have all gone to others was merged away, and must not win them back.
            kept = np.bincount(np.where(assigned == UNASSIGNED, self._labels, assigned), minlength=self._capacity)
            self._codebook.active[:] = self._codebook.data.tensor(kept > 0)
        before, self._labels = self._labels, self._train(-(-self._settings.updates // 2))
        self._settled = isinstance(self._guide, DirectGuide) and np.mean(before != self._labels) < SETTLED_SHARE

    def result(
        self,
        place: Callable[[list[Question]], list[Question]] = list,
        whole: Iterable[tuple[Steps, Array]] | None = None,
    ) -> Labelling:
        """The skills, numbered by their share of the steps.

        If they were found in a sample, `place` renumbers questions, and `whole` gives the dataset in parts with their
        hindsight.
        """
        guide, counts = self._guide, np.bincount(self._labels)
        codes = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        number = np.zeros(len(counts), int)
        number[codes] = np.arange(len(codes))
        names = guide.names(self._labels) if guide else {}
        found = [self._found(index, names.get(code, Name(None, 0.0))) for index, code in enumerate(codes.tolist())]
        answers = []
        if guide:
            asked = place([Question.at(*stretch, self._steps) for stretch in guide.asked])
            for question, code, answer in zip(asked, guide.codes_asked(self._labels), guide.answers, strict=True):
                answers.append(Answer(question, int(number[code]), answer.tolist()))
        changed = float(np.mean(self._labels != self._unguided))
        summary = Summary(found, answers, changed, self._round)
        if whole is None:
            return Labelling.of([(number[self._labels], self._steps, self._directions)], summary)
        self._codebook.active[:] = self._codebook.data.tensor(np.isin(np.arange(self._capacity), codes))
        return Labelling.of(((number[self._label(*part)], *part) for part in whole), summary)

    def _label(self, steps: Steps, directions: Array) -> Array:
        return absorb_scraps(self._codebook.labels_of(steps, directions), steps, self._min_length)

    def _found(self, number: int, name: Name) -> FoundSkill:
        return FoundSkill(f"skill-{number}" if name.option is None else self._skills[name.option].name, name.confidence)

    def _train(self, updates: int) -> Array:
        smoothness = self._settings.smoothness * (1 + self._round)
        # Codes that follow an assignment of every step cannot die, and merged ones are meant to.
        unguided = (self._assigned == UNASSIGNED).any() and not (self._round and isinstance(self._guide, CheckedGuide))
        parts = REVIVALS + 1 if unguided else 1
        for part in range(parts):
            if part:
                self._codebook.revive_dead_codes()
            self._codebook.train_on(self._assigned, -(-updates // parts), smoothness, self._monitor)
        return absorb_scraps(self._codebook.labels(), self._steps, self._min_length)
