"""The two-level policy as one ONNX graph, which is called once a step."""

import json
import logging
import warnings
from pathlib import Path

import torch

from vanta.errors import UserError
from vanta.exports.onnx_pixels import PixelStepGraph
from vanta.exports.onnx_step import StepGraph
from vanta.exports.run import FinishedRun
from vanta.extras import require_extra
from vanta.policies.hierarchy import Hierarchy
from vanta.policies.storage import load_policy
from vanta.storage import Folder


def write(run: FinishedRun, path: Path) -> None:
    require_extra("onnx")
    policy = load_policy(Folder.at(run.folder) / "policy")
    if not isinstance(policy, Hierarchy):
        raise UserError(f"{run.folder} holds a baseline's policy, and only a policy with skills exports to ONNX.")
    graph = (PixelStepGraph(policy) if policy.sight else StepGraph(policy)).eval()
    inputs = graph.first_inputs()
    # The exporter remarks on torchvision and on its own internals, neither of which a user can act on.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        program = torch.onnx.export(
            graph,
            tuple(inputs.values()),
            input_names=list(inputs),
            output_names=["action", *(f"next_{name}" for name in graph.state)],
            dynamo=True,
            verbose=False,
        )
    assert program
    program.model.metadata_props["skill_names"] = json.dumps(policy.names)
    for node in program.model.graph:
        node.metadata_props.clear()  # Stack traces, which hold local paths.
    program.save(path, external_data=False)
