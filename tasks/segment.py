"""Initial segments from hindsight effects, and the grading of final ones."""

import numpy as np

from vanta.datasets.episode import Episode
from vanta.datasets.shards import Shards
from vanta.datasets.steps import Steps
from vanta.envs import open_environment
from vanta.skills.analysis import analyse
from vanta.skills.corrections import Corrections, apply_corrections
from vanta.skills.effects import EffectSpace, find_effect_space
from vanta.skills.events import cluster_effects, hindsight
from vanta.skills.labelling import FoundSkill, Labelling, Question
from vanta.skills.measures import grade
from vanta.skills.segments import Segments
from vanta.spaces import Spaces
from vanta.storage import Folder

SAMPLED_SHARDS = 12
EXAMPLES = 3


def fit_effects(shards: Shards, spaces: Spaces) -> EffectSpace:
    sample = range(0, len(shards), -(-len(shards) // SAMPLED_SHARDS))
    return find_effect_space(Steps([episode for shard in sample for episode in shards.read(shard)]), spaces)


def write_hindsight(shard: int, shards: Shards, space: EffectSpace, cut_at: float, folder: Folder) -> None:
    directions = [hindsight(episode.observations, space, cut_at) for episode in shards.read(shard)]
    folder.write_array(str(shard), np.concatenate(directions))


def cluster_examples(shards: Shards, folder: Folder, budget: int) -> list[list[Question]]:
    """A few segments of each kind of effect, commonest first, within `budget` questions."""
    steps = Steps(shards.read_all())
    directions = shards.gather(folder)
    segments = Segments.of(cluster_effects(directions, steps), steps)
    kinds = np.unique(segments.label)[:budget]
    each = min(EXAMPLES, budget // len(kinds))
    return [
        [
            Question.at(int(segments.start[i]), int(segments.stop[i]), steps)
            for i in np.flatnonzero(segments.label == kind)[:each]
        ]
        for kind in kinds
    ]


def write_whole_episodes(shards: Shards, folder: Folder) -> None:
    """The labelling of a method without skills."""
    steps = Steps(shards.read_all())
    only = [FoundSkill("whole-episode", 1.0)]
    Labelling.of(np.zeros(len(steps), int), steps, np.zeros((len(steps), 0)), only, [], 0.0, 0).save(folder)


def write_corrected(shards: Shards, corrections: Corrections, found: Folder, effects: Folder, folder: Folder) -> None:
    steps = Steps(shards.read_all())
    apply_corrections(corrections, Labelling.load(found), steps, shards.gather(effects), shards.numbers).save(folder)


def measure_skills(shards: Shards, env: str | None, folder: Folder) -> dict[str, float]:
    environment = open_environment(env) if env else None
    blind, truth = [], []
    # One shard's observations at a time, since pixels would not fit in memory.
    for shard in range(len(shards)):
        for episode in shards.read(shard):
            truth.append(environment.reference_labels(episode) if environment else None)
            nothing = np.zeros((len(episode) + 1, 0), np.float32)
            blind.append(Episode.of(nothing, episode.actions, None, episode.terminated, episode.truncated))
    steps, labelling = Steps(blind), Labelling.load(folder)
    segments = labelling.segments
    measures = analyse(segments, steps)
    if environment:
        measures |= grade(
            segments.spread(segments.label), labelling.names, truth, steps, environment.boundary_tolerance
        )
    return measures
