"""`report.html` for one run."""

from dataclasses import dataclass
from typing import Any

from vanta.report.film import data_url
from vanta.report.pages import TEMPLATES, figure_url, new_figure, render
from vanta.report.review import Review, review_values

MEASURES = {
    "boundary_f1": "Boundary F1",
    "purity": "Purity",
    "ami": "Adjusted mutual information",
    "named_accuracy": "Named accuracy",
    "skills": "Skills",
    "segments": "Segments",
    "mean_length": "Steps in a segment",
    "episode_length": "Steps in an episode",
    "effective_horizon": "Effective horizon (decisions in an episode)",
    "autocorrelation_in_skills": "Action autocorrelation within skills",
    "autocorrelation_anywhere": "Action autocorrelation in random stretches",
    "policy_space_share": "Share of the policy space that skills cover",
}


@dataclass(frozen=True)
class RunPage:
    title: str
    results: dict[str, Any]
    review: Review | None  # None for a method without skills.
    curves: dict[str, list[tuple[int, float]]]
    film: bytes | None


def render_run_page(page: RunPage) -> str:
    measures = page.results["segmentation"]
    return render(
        "run.html.jinja",
        script=(TEMPLATES / "review.js.jinja").read_text("utf-8") if page.review else "",
        title=page.title,
        results=page.results,
        review=page.review and review_values(page.review, page.results["skills"]),
        measures={label: measures[key] for key, label in MEASURES.items() if key in measures},
        curves=_curves(page.curves) if page.curves else None,
        film=page.film and data_url(page.film, "image/webp"),
    )


def _curves(curves: dict[str, list[tuple[int, float]]]) -> str:
    models = list(dict.fromkeys(name.partition("/")[0] for name in curves))
    figure = new_figure(2.7 * len(models), 2.6)
    panels = dict(zip(models, figure.subplots(1, len(models), squeeze=False)[0], strict=True))
    for name, points in curves.items():
        model, _, term = name.partition("/")
        panels[model].plot(*zip(*points, strict=True), label=term, linewidth=1.2)
    for model, axes in panels.items():
        axes.set(title=model, xlabel="updates")
        axes.tick_params(labelsize=8)
        axes.legend(fontsize=7, frameon=False)
    return figure_url(figure)
