"""Answers keyed by content: the pictures, the descriptions, the model and the prompts."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from vanta.errors import UserError
from vanta.formats import dump_versioned
from vanta.storage import Folder
from vanta.vlm.backend import PROMPTS, Model, Query, Reply

FORMAT_VERSION = 1


class AnswerCache:
    """One small file an answer, written whole, so any number of writers can share the folder."""

    def __init__(self, folder: Folder, model: Model) -> None:
        self._folder, self._model = folder / f"v{FORMAT_VERSION}", model.name
        prompts = [path.read_text("utf-8") for path in sorted(PROMPTS.glob("*.jinja"))]
        self._identity = json.dumps([asdict(model), prompts, weights_stamp(model)], sort_keys=True)

    def key(self, query: Query) -> str:
        shapes = [picture.shape for picture in query.pictures]
        digest = hashlib.sha256(json.dumps([self._identity, query.descriptions, shapes]).encode())
        for picture in query.pictures:
            digest.update(picture.tobytes())
        return digest.hexdigest()

    def get(self, key: str) -> Reply | None:
        # A damaged entry is asked again.
        with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
            reply: Reply = json.loads(self._folder.read(f"{key[:2]}/{key}.json"))["reply"]
            return reply
        return None

    def require(self, key: str) -> Reply:
        reply = self.get(key)
        if reply is None:
            raise UserError(
                f"A labeller's answer is missing from {self._folder}. Every node must see the same VANTA_HOME."
            )
        return reply

    def put(self, key: str, reply: Reply) -> None:
        self._folder.write(
            f"{key[:2]}/{key}.json", dump_versioned(FORMAT_VERSION, {"model": self._model, "reply": reply})
        )


def weights_stamp(model: Model) -> list[tuple[str, int, int]]:
    return [] if model.url else folder_stamp(model.name)


def folder_stamp(name: str) -> list[tuple[str, int, int]]:
    """Tells apart two checkpoints that were saved to the same folder."""
    files = sorted(Path(name).glob("*.safetensors"))
    return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
