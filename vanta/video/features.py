"""Pretrained features for each patch of some of an episode's frames."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache

import numpy as np
from PIL import Image

from vanta.arrays import Array, Picture
from vanta.errors import UserError
from vanta.vlm.models import load_cached_first

SIZE, GRID, CHANNELS = 224, 14, 24
FRAMES_AN_EPISODE, MAX_STRIDE = 56, 10
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # ImageNet's.


def usual_stride(lengths: Sequence[int]) -> int:
    return int(np.clip(round(np.median(lengths) / FRAMES_AN_EPISODE), 1, MAX_STRIDE))


def embedded_steps(length: int, stride: int) -> Array:
    return np.unique(np.r_[0:length:stride, length - 1])


def embed(frames: Iterable[Picture], model: str) -> Array:
    """Frames × patches × channels. The patches are a `GRID` by `GRID` grid over the frame, row by row."""
    return np.stack(list(map(_embedder(model), frames)))


@cache
def _embedder(name: str) -> Callable[[Picture], Array]:
    import torch
    from transformers import AutoModel, ResNetModel

    try:
        model = load_cached_first(
            lambda local: AutoModel.from_pretrained(
                name, dtype=torch.float32, use_safetensors=True, local_files_only=local
            ),
            threads=1,
        )
        if not isinstance(model, ResNetModel):
            raise ValueError(f"it is a {model.config.model_type}")
    except (OSError, ValueError, RuntimeError) as error:
        raise UserError(
            f"Cannot load the image model {name}: {' '.join(str(error).split())[:200]}\n"
            "Set data.image_model to a Hugging Face ResNet's name or folder, or data.camera to none."
        ) from None
    # Later stages see so widely that the arm would show in every patch.
    network = torch.nn.Sequential(model.embedder, model.encoder.stages[0], torch.nn.AdaptiveAvgPool2d(GRID))
    # Only distances are used, and a random projection keeps them in less space.
    projection = np.linalg.qr(np.random.default_rng(0).normal(size=(model.config.hidden_sizes[0], CHANNELS)))[0]

    def features(frame: Picture) -> Array:
        pixels = np.array(Image.fromarray(frame).resize((SIZE, SIZE), Image.Resampling.BILINEAR))
        inputs = torch.from_numpy((pixels / 255 - MEAN) / DEVIATION).float()[None].permute(0, 3, 1, 2)
        with torch.inference_mode():
            patches: Array = network(inputs)[0].flatten(1).T.numpy() @ projection
        return patches.astype(np.float16)

    return features
