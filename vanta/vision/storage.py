"""A fitted `Sight` between stages. A policy carries its own copy."""

import safetensors.torch

from vanta.networks import weights_bytes
from vanta.storage import Folder
from vanta.vision.next_effects import Kinds
from vanta.vision.optics import Optics
from vanta.vision.sight import Sight

DESCRIPTION, WEIGHTS = "sight.json", "sight.safetensors"


def save_sight(sight: Sight, kinds: Kinds, folder: Folder) -> None:
    folder.write(WEIGHTS, weights_bytes(sight))
    folder.write_json(DESCRIPTION, {"optics": sight.optics.to_json(), "ending": kinds.ending})


def load_sight(folder: Folder) -> tuple[Sight, Kinds]:
    description = folder.read_json(DESCRIPTION)
    sight = Sight(Optics.from_json(description["optics"]))
    sight.load_state_dict(safetensors.torch.load(folder.read(WEIGHTS)))
    return sight, Kinds(tuple(sight.detector.action.tolist()), description["ending"])
