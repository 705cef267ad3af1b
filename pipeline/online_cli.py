"""The commands that act in an environment to make data or to learn."""

from typing import Annotated, Literal

import typer
from typer import Argument, Option

from pipeline.options import Env, Episodes, Out, Overwrite, RunFolder, Seed, settings_of
from pipeline.terminal import report_in, show, workers_with_progress
from vanta.errors import UserError

PPO_STEPS, FEWEST_STEPS, MOST_STEPS = 200_000, 2000, 10**10
app = typer.Typer()


@app.command()
def collect(
    env: Annotated[str, Argument(metavar="ENV", help="A MiniGrid id, crafter, or module:Class.")],
    out: Out,
    quality: Annotated[
        Literal["complete", "mixed"], Option(help="Mixed data holds detours and failures.")
    ] = "complete",
    episodes: Annotated[int, Option(min=1, max=10_000_000)] = 1000,
    seed: Annotated[int, Option(min=0)] = 0,
    source: Annotated[
        Literal["scripted", "ppo"], Option(help="The environment's player, or checkpoints of RLlib's PPO.")
    ] = "scripted",
    ppo_steps: Annotated[
        int | None, Option(min=FEWEST_STEPS, max=MOST_STEPS, help=f"Environment steps to train PPO for ({PPO_STEPS}).")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Make a dataset with a scripted player or with PPO."""
    if ppo_steps and source != "ppo":
        raise UserError("--ppo-steps needs --source ppo.")
    from pipeline.collection import collect, collect_from_ppo

    with workers_with_progress() as workers:
        if source == "ppo":
            facts = collect_from_ppo(env, quality, episodes, seed, ppo_steps or PPO_STEPS, out, overwrite, workers)
        else:
            facts = collect(env, quality, episodes, seed, out, overwrite, workers)
    show(facts)


@app.command()
def finetune(
    folder: RunFolder,
    out: Annotated[str | None, Option(metavar="DIR2", help="The folder to write. By default, DIR-finetuned.")] = None,
    steps: Annotated[int, Option(min=FEWEST_STEPS, max=MOST_STEPS, help="Environment steps.")] = 100_000,
    env: Env = None,
    seed: Seed = None,
    episodes: Episodes = None,
    overwrite: Overwrite = False,
) -> None:
    """Improve a run's high level online with RLlib's PPO, and write a new run."""
    settings = settings_of({"env": env, "seed": seed, "episodes": episodes})
    from pipeline import finetuning

    out = finetuning.beside(folder) if out is None else out
    with workers_with_progress() as workers:
        results = finetuning.finetune(folder, steps, settings, out, overwrite, workers)
    show(
        {
            "score_before": f"{results['finetuning']['score_before']:.1f}",
            "score": f"{results['score']:.1f} over {results['episodes']} episodes",
            "environment_steps": results["finetuning"]["environment_steps"],
            "report": report_in(out),
        }
    )
