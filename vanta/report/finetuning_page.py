"""`report.html` for a fine-tuned run."""

from typing import Any

from vanta.report.pages import figure_url, new_figure, render

OFFLINE_REPORT = "offline-report.html"


def render_finetuning_page(title: str, results: dict[str, Any], has_offline_report: bool) -> str:
    points = [point for point in results["finetuning"]["training_returns"] if point[1] is not None]
    figure = new_figure(6, 3)
    axes = figure.subplots(subplot_kw={"xlabel": "environment steps", "ylabel": "mean return"})
    axes.plot(*zip(*points, strict=True))
    link = has_offline_report and OFFLINE_REPORT
    return render("finetuning.html.jinja", title=title, results=results, curve=figure_url(figure), link=link)
