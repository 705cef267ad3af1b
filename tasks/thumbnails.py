"""Small frames for a run's page, as many as a budget allows."""

import time
from collections.abc import Sequence

from vanta.report.film import thumbnail
from vanta.video.footage import Footage, Moment

SIDE = 192


def draw_thumbnails(
    batches: Sequence[Sequence[Moment]], footage: Footage, cpu_seconds: float, characters: int
) -> list[tuple[int, int, str]]:
    """Episode, step and data URL. A frame's cost is not known beforehand, so later batches may be left out."""
    drawn: list[tuple[int, int, str]] = []
    for batch in map(sorted, batches):
        for moment, frame in zip(batch, footage.frames(batch), strict=True):
            if not drawn:  # The first frame pays for loading the scene.
                deadline = time.process_time() + cpu_seconds
            drawn.append((*moment, url := thumbnail(frame, SIDE)))
            characters -= len(url)
            if characters <= 0 or time.process_time() >= deadline:
                return drawn
    return drawn
