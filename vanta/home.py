import os
from pathlib import Path

from vanta.locations import is_uri


def home_location() -> str:
    """The path or URI for stage outputs and the VLM cache, which every node must see."""
    given = os.environ.get("VANTA_HOME", "")
    return given if is_uri(given) else str(vanta_home())


def vanta_home() -> Path:
    """The folder on this machine for downloads and copies. It is `VANTA_HOME`, unless that is a URI."""
    given = os.environ.get("VANTA_HOME")
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    return Path(given if given and not is_uri(given) else cache / "vanta").expanduser().resolve()
