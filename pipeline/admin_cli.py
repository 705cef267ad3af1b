"""The commands that look after a cluster and its storage."""

from typing import Annotated

import typer
from typer import Argument, Option

from pipeline.options import Assignments, ConfigFile, Env, Json, SkillsFile, Vlm, settings_of
from pipeline.terminal import show, workers_with_progress
from vanta.errors import UserError

app = typer.Typer()


@app.command()
def doctor(
    dataset: Annotated[str | None, Argument(metavar="[DATASET]", help="A dataset to check as well.")] = None,
    env: Env = None,
    vlm: Vlm = None,
    skills: SkillsFile = None,
    config: ConfigFile = None,
    assignments: Assignments = None,
    as_json: Json = False,
) -> None:
    """Check the nodes, the storage, the renderer and the model."""
    settings = settings_of(locals())
    from pipeline import doctor
    from pipeline.config import build_config

    with workers_with_progress() as workers:
        found = doctor.doctor(build_config(settings), workers)
    show(found, as_json)


@app.command()
def cache(
    prune: Annotated[bool, Option("--prune", help="Delete stage outputs, and copies of remote files.")] = False,
    older_than: Annotated[float, Option(metavar="DAYS", min=0, help="Prune only what is at least this old.")] = 0,
    answers: Annotated[bool, Option("--answers", help="Prune the VLM's answers too.")] = False,
    downloads: Annotated[bool, Option("--downloads", help="Prune downloaded datasets too.")] = False,
    as_json: Json = False,
) -> None:
    """Show what VANTA_HOME holds, or prune it."""
    if not prune and (older_than or answers or downloads):
        raise UserError("--older-than, --answers and --downloads say what to prune. Add --prune.")
    from pipeline import housekeeping
    from pipeline.store import home_folder

    kinds = ["stages", "copies", "checks", *["answers"] * answers, *["downloads"] * downloads]
    freed = housekeeping.prune(kinds, older_than) if prune else 0
    held = {
        kind: {"count": len(entries), "bytes": sum(entry.size for entry in entries)}
        for kind, entries in housekeeping.survey().items()
        if kind != "checks"
    }
    if as_json:
        show({"home": str(home_folder()), **held, "freed_bytes": freed}, as_json)
    else:
        lines = {kind: f"{own['count']:,} ({own['bytes'] / 1e6:,.1f} MB)" for kind, own in held.items()}
        show({"home": home_folder(), **lines, "freed": f"{freed / 1e6:,.1f} MB" if prune else None})
