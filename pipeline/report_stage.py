"""A run's page, and the pictures that are drawn for it."""

from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import Any

from pipeline.methods import WITHOUT_SKILLS
from pipeline.outcomes import Labelled, Scored
from pipeline.policy_stages import FILMED
from pipeline.skill_stage import PICTURES
from pipeline.workers import Workers
from tasks.render import render_film
from tasks.thumbnails import draw_thumbnails
from vanta.locations import plain
from vanta.report.review import Review
from vanta.report.run_page import RunPage, render_run_page
from vanta.report.samples import wanted_moments
from vanta.skills.labelling import Labelling
from vanta.storage import Folder

FRAMES = "frames.json"
FRAME_CPU_SECONDS, FRAME_CHARACTERS = 24, 8_000_000
FRAME_BATCH = 30  # Each batch reads its shards or opens its videos anew.
FRAME_TASKS = 4  # Each task loads the scene anew.


def _film(labelled: Labelled, scored: Scored, workers: Workers) -> bytes:
    names, evaluation = Labelling.load(labelled.skills.stage.folder).names, scored.evaluation
    captions = ["" if skill is None or len(names) == 1 else names[skill] for skill in evaluation.facts["filmed_skills"]]

    def shoot(folder: Folder) -> None:
        (film,) = workers.map(
            "film", render_film, [evaluation.folder.read_array(FILMED)], captions, labelled.inputs.config.env
        )
        folder.write("film.webp", film)

    return labelled.store.get("film", [evaluation.key, names], shoot).folder.read("film.webp")


def _frames(labelled: Labelled, labelling: Labelling, workers: Workers) -> list[tuple[int, int, str]]:
    inputs = labelled.inputs
    if not (inputs.config.film and (footage := inputs.footage(labelled.data.recorded))):
        return []
    moments = wanted_moments(labelling)

    def draw(folder: Folder) -> None:
        batches = [moments[first : first + FRAME_BATCH] for first in range(0, len(moments), FRAME_BATCH)]
        count = min(workers.count(), FRAME_TASKS, len(batches))
        shares = [batches[task::count] for task in range(count)]
        drawn = workers.map(
            "frames", draw_thumbnails, shares, footage, FRAME_CPU_SECONDS / count, FRAME_CHARACTERS // count
        )
        folder.write_json(FRAMES, list(chain(*drawn)))

    try:
        stage = labelled.store.get("frames", [labelled.data.key, inputs.footage_key, moments], draw)
    except Exception as error:  # Whatever an environment's drawing raises, the run is worth more than its frames.
        workers.say(f"The report has no frames. {getattr(error, 'cause', error)}")
        return []
    return list(stage.folder.read_json(FRAMES))


def _review(labelled: Labelled, workers: Workers) -> Review:
    folder = labelled.skills.stage.folder
    labelling = Labelling.load(folder)
    return Review(
        labelling,
        labelled.data.shards.numbers,
        labelled.skills.vocabulary,
        folder.read_json(PICTURES),
        _frames(labelled, labelling, workers),
    )


def write_report(
    labelled: Labelled, scored: Scored | None, films: bool, results: Callable[[], dict[str, Any]], workers: Workers
) -> str:
    """`results` is called last, so that its times include the pictures."""
    config = labelled.inputs.config
    film = _film(labelled, scored, workers) if scored and films else None
    review = None if config.method in WITHOUT_SKILLS else _review(labelled, workers)
    curves = labelled.skills.stage.facts.get("curves", {}) | (scored.trained.merged("curves") if scored else {})
    return render_run_page(RunPage(Path(plain(config.dataset)).name, results(), review, curves, film))
