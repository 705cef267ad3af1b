import reprlib
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from vanta.errors import UserError

MAX_BYTES = 1_000_000
Model = TypeVar("Model", bound=BaseModel)


def read_limited(path: Path, limit: int, kind: str) -> bytes:
    try:
        if path.stat().st_size > limit:
            raise UserError(f"{path} is over {limit:,} bytes, which is more than vanta reads as {kind}.")
        return path.read_bytes()
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None


def read_yaml(path: Path, as_text: bool = False) -> Any:
    """Parse a user's YAML file. With `as_text`, words such as `on` and `1` stay strings."""
    content = read_limited(path, MAX_BYTES, "YAML")
    try:
        _refuse_repeats(yaml.compose(content, yaml.BaseLoader), path, set())
        return yaml.load(content, yaml.BaseLoader if as_text else yaml.SafeLoader)
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML in UTF-8: {' '.join(str(error).split())}") from None


def validated(model: type[Model], fields: object, where: str) -> Model:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "its top"
        raise UserError(f"{where} has {reprlib.repr(first['input'])} at {place}: {first['msg']}.") from None


def _refuse_repeats(node: yaml.Node | None, path: Path, seen: set[int]) -> None:
    """PyYAML would silently keep the last of two equal keys."""
    if not isinstance(node, yaml.CollectionNode) or id(node) in seen:
        return
    seen.add(id(node))
    keys = set()
    for child in node.value:
        if isinstance(node, yaml.MappingNode):
            key, child = child
            if str(key.value) in keys:
                raise UserError(f"{path} has {key.value!r} twice, the second time on line {key.start_mark.line + 1}.")
            keys.add(str(key.value))
        _refuse_repeats(child, path, seen)
