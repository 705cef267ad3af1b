"""A run's page, and the pictures that are drawn for it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from pipeline.outcomes import Labelled, Scored
from pipeline.policy_stages import FILMED
from pipeline.skill_stage import PICTURES
from pipeline.workers import Workers
from tasks.render import render_film
from vanta.report.run_page import RunPage, render_run_page
from vanta.skills.labelling import Labelling
from vanta.storage import Folder


def _film(labelled: Labelled, scored: Scored, workers: Workers) -> bytes:
    names, evaluation = Labelling.load(labelled.skills.stage.folder).names, scored.evaluation
    captions = ["" if skill is None or len(names) == 1 else names[skill] for skill in evaluation.facts["filmed_skills"]]

    def shoot(folder: Folder) -> None:
        (film,) = workers.map(
            "film", render_film, [evaluation.folder.read_array(FILMED)], captions, labelled.inputs.config.env
        )
        folder.write("film.webp", film)

    return labelled.store.get("film", [evaluation.key, names], shoot).folder.read("film.webp")


def write_report(
    labelled: Labelled, scored: Scored | None, films: bool, results: Callable[[], dict[str, Any]], workers: Workers
) -> str:
    """`results` is called last, so that its times include the pictures."""
    film = _film(labelled, scored, workers) if scored and films else None
    stage = labelled.skills.stage
    labelling = Labelling.load(stage.folder)
    return render_run_page(
        RunPage(
            Path(labelled.inputs.config.dataset).name,
            results(),
            labelling,
            labelled.data.shards.numbers,
            labelled.skills.vocabulary,
            stage.folder.read_json(PICTURES) if stage.folder.has(PICTURES) else [],
            stage.facts.get("curves", {}) | (scored.trained.merged("curves") if scored else {}),
            film,
        )
    )
