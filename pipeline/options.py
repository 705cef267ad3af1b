"""The options that commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Dataset = Annotated[str, Argument(metavar="DATASET", help="A path, a URI, or an id such as kitchen-mixed-v0.")]
# Text, since a Path would lose a slash of `s3://`.
Out = Annotated[str, Option(metavar="DIR", help="The folder to write: a path or a URI.")]
OptionalOut = Annotated[str | None, Option(metavar="DIR", help="The folder to write: a path or a URI.")]
RunFolder = Annotated[str, Argument(metavar="DIR", help="A finished run: a path or a URI.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace another run's files in --out.")]
Env = Annotated[
    str | None, Option(help="kitchen-mixed-v0, kitchen:kettle,microwave, a MiniGrid id, crafter or module:Class.")
]
Method = Annotated[str | None, Option(help="vanta (default), paper, no-vlm, paper-no-vlm, flat, or a baseline.")]
Seed = Annotated[int | None, Option(help="Seeds training and evaluation.")]
Steps = Annotated[int | None, Option(help="Policy updates.")]
Episodes = Annotated[int | None, Option(help="Evaluation episodes.")]
Vlm = Annotated[str | None, Option(help="A model's name or folder, or `reference`.")]
SkillsFile = Annotated[Path | None, Option("--skills", metavar="FILE", help="A YAML list of names and descriptions.")]
CorrectionsFile = Annotated[
    Path | None, Option(metavar="FILE", help="Your renames, merges and segments, as YAML or CSV.")
]
ConfigFile = Annotated[str | None, Option("--config", metavar="FILE", help="A YAML file of settings.")]
Assignments = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Any setting. Repeat for more.")]
DryRun = Annotated[bool, Option("--dry-run", help="Print the expected VLM queries and images, and stop.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]

OPTION_SETTINGS = {
    "dataset": "dataset",
    "env": "env",
    "method": "method",
    "seed": "seed",
    "steps": "low.updates",
    "episodes": "episodes",
    "vlm": "vlm.model",
    "skills": "skills_file",
    "corrections": "corrections",
}


def settings_of(options: dict[str, Any]) -> dict[str, Any]:
    """The shared options as dotted settings: the file's, then the flags', then those of --set."""
    from pipeline.config import parse_assignments, read_settings
    from vanta.copies import local_copy

    from_file = read_settings(Path(local_copy(options["config"]))) if options.get("config") else {}
    given = {key: options[name] for name, key in OPTION_SETTINGS.items() if options.get(name) is not None}
    flags = {key: str(value) if isinstance(value, Path) else value for key, value in given.items()}
    return from_file | flags | parse_assignments(options.get("assignments") or [])
