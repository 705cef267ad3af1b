"""A location is a path or a `pyarrow.fs` URI. A URI may hold keys, which must reach no message or file."""

import re
from pathlib import Path

Location = str | Path
_USER_AND_PASSWORD = re.compile(r"(?<=://)[^/@\s]*:[^\s?]*@")
_SECRET_PARAMETER = re.compile(r"(?<=[?&])\w*(sig|secret|token|password|key)\w*=[^&\s']*&?", re.IGNORECASE)


def is_uri(location: object) -> bool:
    return "://" in str(location)


def plain(location: Location) -> str:
    """A location to show: a URI loses its keys and its query."""
    return without_secrets(location).partition("?")[0] if is_uri(location) else str(location)


def without_secrets(text: object) -> str:
    """A URI, or a message that quotes one, less its password and its secret parameters."""
    return _SECRET_PARAMETER.sub("", _USER_AND_PASSWORD.sub("", str(text)))
