"""Decodes the frames that a dataset stores, as video or as single images."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from vanta.arrays import Array, Picture
from vanta.datasets.keys import Shape, is_image
from vanta.errors import UserError

SEEK_BEYOND = 2.0  # Seconds. A nearer frame is reached sooner by decoding on.
# A playlist with a video's name could make FFmpeg open other files or addresses.
PLAIN_VIDEO = {"format_whitelist": "mov,mp4,matroska,webm,avi", "protocol_whitelist": "file"}


def is_camera(shape: Shape, dtype: Any) -> bool:
    return len(shape) == 3 and is_image(shape) and min(shape) <= 4 and dtype == np.uint8


def picture_of(pixels: Array) -> Picture:
    """From grey, RGB or RGBA, with the channels first or last."""
    pixels = pixels if pixels.shape[2] <= 4 else np.moveaxis(pixels, 0, 2)
    return np.ascontiguousarray(pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., [0, 0, 0]])


def decode_image(content: bytes) -> Picture:
    return np.array(Image.open(io.BytesIO(content), formats=("PNG", "JPEG", "WEBP")).convert("RGB"))


def video_frames(file: Path, times: Sequence[float], fps: float, where: str) -> Iterator[Picture]:
    """The frame nearest to each of the ascending `times`, in seconds."""
    import av

    try:
        with av.open(str(file), container_options=PLAIN_VIDEO) as video:
            stream = video.streams.video[0]
            tick, origin = float(stream.time_base or 1), stream.start_time or 0
            tolerance = 0.6 / min(fps, float(stream.average_rate or fps))
            decoded: Iterator[Any] = iter(())
            near: list[tuple[float, Any]] = []  # The last two frames decoded, with their times.
            for time in times:
                if not near or time - near[-1][0] > SEEK_BEYOND:
                    video.seek(origin + int(max(time - tolerance, 0) / tick), stream=stream)
                    decoded, near = video.decode(stream), []
                while (not near or near[-1][0] < time - 1e-4) and (frame := next(decoded, None)):
                    near = [*near[-1:], ((frame.pts - origin) * tick, frame)]
                if not near or near[-1][0] < time - tolerance:
                    raise UserError(f"{where} is too short: it has no frame at {time:.2f} s.\nCopy the video again.")
                yield min(near, key=lambda timed: abs(timed[0] - time))[1].to_ndarray(format="rgb24")
    except av.FFmpegError as error:
        raise ValueError(error.strerror) from None
