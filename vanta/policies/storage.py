"""A policy on disk: safetensors weights and a JSON blueprint."""

from collections.abc import Callable
from dataclasses import asdict

import safetensors.torch
from pydantic import TypeAdapter
from safetensors import SafetensorError

from vanta.baselines.registry import POLICIES as BASELINE_KINDS
from vanta.errors import UserError
from vanta.formats import dump_versioned, load_versioned
from vanta.networks import ObservationEncoder, encoder_type, weights_bytes
from vanta.policies import BLUEPRINT, FILES, WEIGHTS
from vanta.policies.hierarchy import KIND, Hierarchy
from vanta.policies.policy import Blueprint, Policy
from vanta.storage import Folder

FORMAT_VERSION = 2  # Version 1 has no `optics`.
KINDS: dict[str, Callable[[Blueprint, ObservationEncoder], Policy]] = {KIND: Hierarchy, **BASELINE_KINDS}


def save_policy(policy: Policy, folder: Folder) -> None:
    folder.write(WEIGHTS, weights_bytes(policy))
    folder.write(BLUEPRINT, dump_versioned(FORMAT_VERSION, asdict(policy.blueprint)))


def load_policy(folder: Folder) -> Policy:
    if not all(map(folder.has, FILES)):
        raise UserError(f"{folder} holds no policy. Give the --out folder of a finished `vanta run`.")
    fields = load_versioned(folder.read(BLUEPRINT), FORMAT_VERSION, folder / BLUEPRINT)
    try:
        blueprint = TypeAdapter(Blueprint).validate_python(fields)
        policy = KINDS[blueprint.kind](blueprint, encoder_type(blueprint.spaces)(blueprint.features))
        policy.load_state_dict(safetensors.torch.load(folder.read(WEIGHTS)))
    except (KeyError, ValueError, RuntimeError, SafetensorError) as error:
        raise UserError(f"The policy in {folder} is damaged ({str(error).splitlines()[0]}). Copy it again.") from None
    return policy.eval()
