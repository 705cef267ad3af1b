"""Pictures and films in a form that a page can embed."""

import base64
import io
from collections.abc import Callable, Sequence

from PIL import Image, ImageDraw, ImageFont

from vanta.arrays import Picture

MAX_FRAMES = 60
SIDE = 336
CAPTION_HEIGHT = 30
THUMBNAIL_SIDE = 160


def captioned_film(frame: Callable[[int], Picture], captions: Sequence[str], frames_per_second: float) -> bytes:
    """An animated WebP of observations 0 to `len(captions)`, at the episode's own pace."""
    stride = -(-len(captions) // MAX_FRAMES)
    font = ImageFont.load_default(18)
    frames = []
    for step in [*range(0, len(captions), stride), len(captions)]:
        scene = Image.fromarray(frame(step))
        scene = scene.resize((SIDE, SIDE * scene.height // scene.width))
        canvas = Image.new("RGB", (SIDE, scene.height + CAPTION_HEIGHT))
        canvas.paste(scene)
        caption = captions[min(step, len(captions) - 1)]
        ImageDraw.Draw(canvas).text((SIDE / 2, scene.height + CAPTION_HEIGHT / 2), caption, font=font, anchor="mm")
        frames.append(canvas)
    buffer = io.BytesIO()
    durations = [round(1000 * stride / frames_per_second)] * (len(frames) - 1) + [1500]
    frames[0].save(buffer, "WEBP", save_all=True, append_images=frames[1:], duration=durations, method=2)
    return buffer.getvalue()


def thumbnail(picture: Picture, side: int = THUMBNAIL_SIDE) -> str:
    image, buffer = Image.fromarray(picture), io.BytesIO()
    image.thumbnail((side, side))
    image.save(buffer, "WEBP", method=1)
    return data_url(buffer.getvalue(), "image/webp")


def data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
