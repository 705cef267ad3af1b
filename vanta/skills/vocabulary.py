"""The skills that the VLM chooses among."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import yaml

from vanta.errors import UserError
from vanta.textfiles import read_yaml

MAX_SKILLS = 200


@dataclass(frozen=True)
class Skill:
    name: str
    description: str


def read_skills(path: Path) -> tuple[Skill, ...]:
    """Read a YAML list of `name` and `description`. A name alone is its own description."""
    entries = read_yaml(path, as_text=True)
    if not isinstance(entries, list) or not 1 <= len(entries) <= MAX_SKILLS:
        raise UserError(f"{path} must be a YAML list of 1 to {MAX_SKILLS} skills, each with a name and a description.")
    skills = tuple(_parse(entry, f"{path}, skill {number}") for number, entry in enumerate(entries, 1))
    name, count = Counter(skill.name for skill in skills).most_common(1)[0]
    if count > 1:
        raise UserError(f"{path} has {count} skills named {name!r}. Give each skill its own name.")
    return skills


def dump_skills(skills: Sequence[Skill]) -> str:
    return yaml.safe_dump([asdict(skill) for skill in skills], sort_keys=False, allow_unicode=True)


def tidy(text: str) -> str:
    """One form for text that looks the same, whatever its spaces, and however its accents are stored."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def plain_name(name: str) -> str:
    """One spelling for "Top burner", "top_burner" and "top-burner"."""
    return "-".join(name.lower().replace("_", " ").replace("-", " ").split())


def _parse(entry: object, where: str) -> Skill:
    fields: dict[str, Any] = entry if isinstance(entry, dict) else {"name": entry}
    for key, value in fields.items():
        if key not in ("name", "description"):
            raise UserError(f"{where} has the unknown key {key!r}. A skill has a name and a description.")
        if not isinstance(value, str):
            raise UserError(f"{where}: the {key} must be text. Put it in quotes.")
    name, description = (tidy(fields.get(key, "")) for key in ("name", "description"))
    if not name:
        raise UserError(f"{where} has no name.")
    return Skill(name, description or name.replace("-", " ").replace("_", " "))
