"""What the pages share. Templates escape everything, so users' and models' text stays text."""

import base64
import hashlib
import io
from pathlib import Path
from typing import Any

import jinja2

from vanta.report.film import data_url

TEMPLATES = Path(__file__).parent / "templates"
PALETTE = ("#4477aa", "#ee6677", "#228833", "#ccbb44", "#66ccee", "#aa3377", "#ee8833", "#44aa99", "#332288", "#888888")


def colour(number: int) -> str:
    return PALETTE[number] if number < len(PALETTE) else f"hsl({number * 137.5 % 360:.0f} 55% 55%)"


def render(template: str, script: str = "", **values: Any) -> str:
    """The page's policy lets the browser run `script`, known by its hash, and no other."""
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    loader = jinja2.FileSystemLoader(TEMPLATES)
    templates = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    return templates.get_template(template).render(colour=colour, script=script, script_hash=script_hash, **values)


def new_figure(width: float, height: float) -> Any:
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout="constrained")


def figure_url(figure: Any) -> str:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=110)
    return data_url(buffer.getvalue(), "image/png")
