"""How well the default model names Crafter's true segments, with each set of descriptions.

python -m benchmarks.crafter_descriptions DATASET

`segments` is the share of steps whose own segment gets the right answer. `clusters` is that share when all of a
skill's segments are named together, from a few answers, as a run names its clusters.
"""

import sys
from pathlib import Path

import numpy as np

from vanta import load_dataset
from vanta.envs import open_environment
from vanta.envs.crafter import ACHIEVEMENTS
from vanta.skills.naming import name_codes
from vanta.skills.vocabulary import read_skills
from vanta.vlm.backend import Model, Query
from vanta.vlm.contrastive import ContrastiveBackend
from vanta.vlm.models import CPU_MODEL

DESCRIPTIONS = Path(__file__).parent / "descriptions"
CRAFTER = open_environment("crafter")
ANSWERS_PER_CLUSTER, DRAWS = 4, 20


def true_segments(dataset):
    """The distinct sets of pictures, and for each segment its set, its skill and its steps."""
    source, pictures, rows = load_dataset(dataset), {}, []
    for numbers in source.ranges(10_000):
        for episode in source.read(numbers):
            labels, stops = CRAFTER.reference_labels(episode), np.flatnonzero(episode.truth.any(axis=1)) + 1
            for start, stop in zip([0, *stops], stops, strict=False):
                own = CRAFTER.pictures(episode.observations, start, stop)
                number, _ = pictures.setdefault(hash(np.stack(own).tobytes()), (len(pictures), own))
                rows.append((number, ACHIEVEMENTS.index(labels[start]), stop - start))
    return [own for _, own in pictures.values()], *np.transpose(rows)


def cluster_accuracy(answers, skills, steps, rng):
    asked = np.concatenate([rng.choice(np.flatnonzero(skills == own), ANSWERS_PER_CLUSTER) for own in set(skills)])
    names = name_codes(skills[asked], answers[asked], 1.0)
    return np.average([names[own].option == own for own in skills], weights=steps)


def main(dataset):
    pictures, shown, skills, steps = true_segments(dataset)
    print(f"{len(shown)} segments of {steps.sum()} steps, with {len(pictures)} distinct sets of pictures")
    backend = ContrastiveBackend(Model("transformers", CPU_MODEL, chat=False, orders=1), "cpu", False)
    files = {path.stem: read_skills(path) for path in sorted(DESCRIPTIONS.glob("crafter-*.yaml"))}
    for name, options in ({"default": CRAFTER.skills} | files).items():
        descriptions = tuple(option.description for option in options)
        answers = np.array([next(backend.answer([Query(own, descriptions)])) for own in pictures])[shown]
        alone = np.average(answers.argmax(axis=1) == skills, weights=steps)
        rng = np.random.default_rng(0)
        together = np.mean([cluster_accuracy(answers, skills, steps, rng) for _ in range(DRAWS)])
        print(f"{name:22} segments {alone:.3f}  clusters {together:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
