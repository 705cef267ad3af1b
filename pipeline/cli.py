"""The `vanta` command. Each command imports what it needs, so that `--help` is quick."""

import io
import sys
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from pipeline import admin_cli, online_cli
from pipeline.options import (
    Assignments,
    ConfigFile,
    CorrectionsFile,
    Dataset,
    DryRun,
    Env,
    Episodes,
    Json,
    Method,
    OptionalOut,
    Out,
    Overwrite,
    RunFolder,
    Seed,
    SkillsFile,
    Steps,
    Vlm,
    settings_of,
)
from pipeline.terminal import report_in, show, show_run, workers_with_progress
from vanta.errors import UserError
from vanta.locations import plain, without_secrets

app = typer.Typer(
    help="Named skills and a two-level offline RL policy from unlabelled trajectories.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(online_cli.app)
app.add_typer(admin_cli.app)


def _show_version(wanted: bool) -> None:
    if wanted:
        from pipeline.store import describe_code

        print(describe_code())
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, Option("--version", callback=_show_version, help="Say which code this is.")] = False,
) -> None:
    pass


def _run(options: dict[str, Any], train: bool) -> None:
    from pipeline.config import build_config

    config = build_config(settings_of(options))
    with workers_with_progress() as workers:
        if options["dry_run"]:
            from pipeline.commands import dry_run

            results = dry_run(config, workers)
        elif options["out"] is None:
            raise UserError("Give --out DIR, the folder to write.")
        else:
            from pipeline.run import run

            results = run(config, options["out"], options["overwrite"], train, workers)
    show(results) if options["dry_run"] else show_run(results, options["out"])


@app.command()
def run(
    dataset: Dataset,
    out: OptionalOut = None,
    env: Env = None,
    method: Method = None,
    seed: Seed = None,
    steps: Steps = None,
    episodes: Episodes = None,
    vlm: Vlm = None,
    skills: SkillsFile = None,
    corrections: CorrectionsFile = None,
    config: ConfigFile = None,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
    dry_run: DryRun = False,
) -> None:
    """Find skills, train both policies, evaluate them and write a report."""
    _run(locals(), train=True)


@app.command()
def label(
    dataset: Dataset,
    out: OptionalOut = None,
    env: Env = None,
    method: Method = None,
    seed: Seed = None,
    vlm: Vlm = None,
    skills: SkillsFile = None,
    corrections: CorrectionsFile = None,
    config: ConfigFile = None,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
    dry_run: DryRun = False,
) -> None:
    """Find and name skills, and write a report. Train no policy."""
    _run(locals(), train=False)


@app.command()
def evaluate(
    folder: RunFolder,
    instruct: Annotated[str | None, Option(help='Skills to run in order, such as "kettle, microwave".')] = None,
    env: Env = None,
    seed: Seed = None,
    episodes: Episodes = None,
    assignments: Assignments = None,
    as_json: Json = False,
) -> None:
    """Score a trained run again."""
    settings = settings_of(locals())
    from pipeline import commands

    instructions = [] if instruct is None else [name.strip() for name in instruct.strip(", ").split(",")]
    with workers_with_progress() as workers:
        result = commands.evaluate(folder, settings, instructions, workers)
    show(result if as_json else result | {"episode_scores": None, "instructions": ", ".join(instructions)}, as_json)


@app.command()
def sweep(
    out: Out,
    dataset: Annotated[
        str | None, Argument(metavar="DATASET", help="A path or an id, unless the plan has one.")
    ] = None,
    env: Env = None,
    methods: Annotated[str | None, Option("--methods", "--method", metavar="A,B", help="Methods to compare.")] = None,
    seeds: Annotated[str | None, Option("--seeds", "--seed", metavar="0,1", help="Seeds for each.")] = None,
    grid: Annotated[list[str] | None, Option(metavar="KEY=A,B", help="Values of a setting. Repeat for more.")] = None,
    plan: Annotated[str | None, Option(metavar="FILE", help="A YAML plan, or a preset's name.")] = None,
    steps: Steps = None,
    episodes: Episodes = None,
    vlm: Vlm = None,
    skills: SkillsFile = None,
    corrections: CorrectionsFile = None,
    config: ConfigFile = None,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
) -> None:
    """Run methods x seeds x settings on Ray Tune, and write tables and a report."""
    settings = settings_of(locals())
    from pipeline.plan import load_plan
    from pipeline.sweep import run_sweep

    chosen = load_plan(plan, methods, seeds, grid or [])
    with workers_with_progress() as workers:
        table, failures = run_sweep(chosen, settings, out, overwrite, workers)
    print(table)
    show({"report": report_in(out)})
    if failures:
        print(*failures, sep="\n", file=sys.stderr)
        raise typer.Exit(1)


@app.command()
def inspect(dataset: Dataset, assignments: Assignments = None, as_json: Json = False) -> None:
    """Check a dataset and say what it holds."""
    settings = settings_of(locals())
    from pipeline.config import build_config
    from vanta.datasets.readers import open_dataset
    from vanta.datasets.summary import summarise_dataset

    show(summarise_dataset(open_dataset(dataset, build_config(settings).data.observations)), as_json)


@app.command()
def export(
    folder: RunFolder,
    to: Annotated[Literal["csv", "minari", "rllib", "lerobot", "onnx"], Option(help="The format to write.")],
    out: Annotated[str, Option(metavar="PATH", help="A file for csv and onnx, else a folder.")],
    dataset: Annotated[str | None, Option(metavar="PATH", help="Where the run's dataset is, if it has moved.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace what is at --out.")] = False,
) -> None:
    """Write a run's labels or policy for other tools."""
    from pipeline.export import export_run

    export_run(folder, to, out, dataset, overwrite)
    show({to: plain(out)})


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A skill's name may not fit the terminal's encoding.
    try:
        app(arguments, prog_name="vanta")
    except (UserError, OSError) as error:  # The latter is a full disk, or a file that may not be read or written.
        print(f"Error: {without_secrets(getattr(error, 'cause', error))}", file=sys.stderr)
        sys.exit(2)
