"""Versioned JSON descriptions, for everything that users keep."""

import json
from typing import Any

from vanta.errors import UserError


def dump_versioned(version: int, fields: dict[str, Any]) -> str:
    return json.dumps({"format_version": version, **fields}, indent=2, allow_nan=False) + "\n"


def load_versioned(content: bytes, newest: int, where: object) -> dict[str, Any]:
    try:
        fields: dict[str, Any] = json.loads(content)
        refuse_newer(fields["format_version"], newest, where)
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{where} is damaged, or was not written by vanta.") from None
    return fields


def refuse_newer(version: int, newest: int, where: object) -> None:
    if version > newest:
        raise UserError(f"{where} has format version {version}, and this vanta reads up to {newest}. Upgrade it.")
