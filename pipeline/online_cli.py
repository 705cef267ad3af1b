"""The commands that act in an environment to make data or to learn."""

from typing import Annotated, Literal

import typer
from typer import Argument, Option

from pipeline.options import Out, Overwrite
from pipeline.terminal import show, workers_with_progress

app = typer.Typer()


@app.command()
def collect(
    env: Annotated[str, Argument(metavar="ENV", help="A MiniGrid id, or module:Class with a player.")],
    out: Out,
    quality: Annotated[
        Literal["complete", "mixed"], Option(help="Mixed data holds detours and failures.")
    ] = "complete",
    episodes: Annotated[int, Option(min=1, max=10_000_000)] = 1000,
    seed: Annotated[int, Option(min=0)] = 0,
    overwrite: Overwrite = False,
) -> None:
    """Make a dataset with a scripted player."""
    from pipeline import collection

    with workers_with_progress() as workers:
        facts = collection.collect(env, quality, episodes, seed, out, overwrite, workers)
    show(facts)
