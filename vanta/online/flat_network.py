"""The actor and critic that flat PPO trains, for any observations and actions."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import one_hot

from vanta.spaces import Spaces
from vanta.vision.patches import cut_patches
from vanta.vision.settings import VisionSettings
from vanta.vision.sight import brightness

WIDTH = 64
PATCH_CHANNELS, CHANNELS = 16, 32
FIRST_LOG_DEVIATION = -0.5


def frames_read(spaces: Spaces) -> int:
    """From pixels, it looks as far back as the offline policies do."""
    return 1 + VisionSettings().memory * spaces.pixels


class FlatNetwork(nn.Module):
    """Reads batches of the last `frames_read` observations. `side` is that of a picture's patches."""

    def __init__(self, spaces: Spaces, side: int) -> None:
        super().__init__()
        self.spaces, self.side = spaces, side
        frames = frames_read(spaces)
        if spaces.pixels:
            self.patch_convolution = _initialised(nn.Linear(side**2 * spaces.observation_shape[2], PATCH_CHANNELS))
            self.convolution = _initialised(nn.Conv2d(frames * PATCH_CHANNELS, CHANNELS, 2))
        size = self.embed(torch.zeros(1, frames, *spaces.observation_shape, dtype=torch.uint8)).shape[1]
        self.actor, self.critic = _head(size, spaces.action_size, 0.01), _head(size, 1, 1.0)
        if not spaces.discrete:
            self.log_deviation = nn.Parameter(torch.full([spaces.action_size], FIRST_LOG_DEVIATION))

    def embed(self, observations: Tensor) -> Tensor:
        if self.spaces.pixels:
            count, frames, height = observations.shape[:3]
            patches = brightness(cut_patches(observations.flatten(0, 1), self.side))
            grid = self.patch_convolution(patches).relu().view(count, frames, height // self.side, -1, PATCH_CHANNELS)
            features: Tensor = self.convolution(grid.permute(0, 1, 4, 2, 3).flatten(1, 2))
            return features.relu().flatten(1)
        if self.spaces.categories:
            layers = [one_hot(observations[..., n].long(), codes) for n, codes in enumerate(self.spaces.categories)]
            return torch.cat(layers, -1).flatten(1).float()
        return observations.flatten(1).float().asinh()  # Tames large values, whose scale is unknown.

    def choices(self, embeddings: Tensor) -> Tensor:
        """Logits, or means followed by the logarithms of their standard deviations."""
        outputs: Tensor = self.actor(embeddings)
        return outputs if self.spaces.discrete else torch.cat([outputs, self.log_deviation.expand_as(outputs)], 1)


def _head(inputs: int, outputs: int, gain: float) -> nn.Sequential:
    first, second = _initialised(nn.Linear(inputs, WIDTH)), _initialised(nn.Linear(WIDTH, WIDTH))
    return nn.Sequential(first, nn.Tanh(), second, nn.Tanh(), _initialised(nn.Linear(WIDTH, outputs), gain))


def _initialised(layer: nn.Linear | nn.Conv2d, gain: float = np.sqrt(2)) -> nn.Module:
    assert layer.bias is not None
    nn.init.orthogonal_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer
