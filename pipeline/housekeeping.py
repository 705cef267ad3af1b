"""`vanta cache`: what VANTA_HOME holds, and pruning it."""

import re
import time
from collections import defaultdict
from dataclasses import dataclass

from pipeline.store import MARKER, home_folder
from vanta.copies import COPIES
from vanta.datasets.download import D4RL_FILES
from vanta.home import vanta_home
from vanta.storage import Folder

DAY = 86_400
# Each pattern's group is what is pruned as one. Whatever matches none is not vanta's, and is left alone.
STAGES = r"(\w[\w -]*/[0-9a-f]{24})/.+"
ANSWERS = r"(v\d+/[0-9a-f]{2}/[0-9a-f]{64}\.json.*)"
DOWNLOADS = rf"({'|'.join(D4RL_FILES.values())}|tmp\w{{8}})(?:/.+)?"
COPIED = r"([0-9a-f]{24}|tmp\w{8})/.+"
CHECKED = r"([0-9a-f]{32}[^/]*)(?:/.+)?"


@dataclass(frozen=True)
class Entry:
    parent: Folder
    name: str
    size: int
    age: float  # Seconds since its newest file was written.
    finished: bool

    def remove(self) -> None:
        if self.parent.has(self.name):
            self.parent.delete(self.name)
        else:
            (self.parent / self.name).remove()


def survey() -> dict[str, list[Entry]]:
    home, local = home_folder(), Folder.at(vanta_home())
    return {
        "stages": _entries(home / "stages", STAGES, MARKER),
        "answers": _entries(home / "vlm", ANSWERS),
        "downloads": _entries(local / "downloads", DOWNLOADS),
        "copies": _entries(local / COPIES, COPIED),
        "checks": _entries(home / "checks", CHECKED, MARKER),
    }


def prune(kinds: list[str], older_than_days: float) -> int:
    """Returns the bytes freed. What is unfinished and under a day old may belong to a run that goes on."""
    found = survey()
    old = [
        entry for kind in kinds for entry in found[kind] if entry.age >= max(older_than_days, not entry.finished) * DAY
    ]
    for entry in old:
        entry.remove()
    return sum(entry.size for entry in old)


def _entries(folder: Folder, pattern: str, marker: str | None = None) -> list[Entry]:
    groups, now = defaultdict(list), time.time()
    for name, info in folder.listing().items():
        if match := re.fullmatch(pattern, name):
            groups[match[1]].append(info)
    return [
        Entry(
            folder,
            name,
            sum(info.size for info in files),
            max(now - max(info.mtime_ns for info in files) / 1e9, 0),
            not marker or any(info.base_name == marker for info in files),
        )
        for name, files in groups.items()
    ]
