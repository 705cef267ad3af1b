from importlib.util import find_spec

from vanta.errors import UserError

EXTRAS = {
    "vllm": ("vllm",),
    "minari": ("minari",),
    "onnx": ("onnx", "onnxscript"),
    "rllib": ("tree", "lz4", "ormsgpack"),
}


def require_extra(extra: str) -> None:
    for module in EXTRAS[extra]:
        if not find_spec(module):
            raise UserError(f"This needs {module}, which is not installed. In vanta's folder: pip install '.[{extra}]'")
