"""How long Chromium takes from asking for a run's page to painting it, with its timelines.

python -m benchmarks.page_opening [REPORT.html ...]

With no arguments it opens two pages of 1,000 episodes: a switchboard run, and random labels that fill every limit.
"""

import os
import statistics
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.browser import open_browser
from pipeline.report_stage import FRAME_CHARACTERS
from tasks.thumbnails import SIDE
from tests.pages import make_page, page_of, random_labelling
from tests.samples import demonstrations, write_d4rl
from vanta.report.film import thumbnail
from vanta.report.review import Review
from vanta.report.samples import MAX_TIMELINE_SEGMENTS, wanted_moments

EPISODES, REPEATS = 1000, 3
PAINTED = """async () => {
    do await new Promise(painted => requestAnimationFrame(() => setTimeout(painted)));
    while (!document.querySelector(".bar"));
    return performance.now() / 1000;
}"""


def main(*reports: str) -> None:
    with TemporaryDirectory() as scratch, open_browser() as browser:
        os.environ["VANTA_HOME"] = scratch
        for file in [Path(report).resolve() for report in reports] or _write_pages(Path(scratch)):
            seconds, cpu_seconds = [], []
            for _ in range(REPEATS):
                with browser.new_context() as context:
                    page = context.new_page()
                    session = context.new_cdp_session(page)
                    session.send("Performance.enable")
                    page.goto(file.as_uri())
                    seconds.append(page.evaluate(PAINTED))
                    metrics = session.send("Performance.getMetrics")["metrics"]
                    cpu_seconds += [metric["value"] for metric in metrics if metric["name"] == "ProcessTime"]
                    timelines = page.locator(".timeline").count()
            print(
                f"{file.name}: {timelines} timelines, {file.stat().st_size / 1e6:.1f} MB, "
                f"median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s, "
                f"{statistics.median(cpu_seconds):.2f} CPU-seconds in the renderer"
            )


def _write_pages(folder: Path) -> list[Path]:
    steps, _ = demonstrations(count=EPISODES)
    arrays = {"observations": steps.observations[steps.row], "actions": steps.actions, "terminals": steps.terminal}
    dataset = write_d4rl(folder / "data", rewards=None, **arrays)
    pages = {"switchboard.html": make_page(dataset, {"env": "examples.switchboard:Switchboard"}), "full.html": _full()}
    for name, page in pages.items():
        (folder / name).write_text(page, "utf-8")
    return [folder / name for name in pages]


def _full() -> str:
    labelling = random_labelling(EPISODES, MAX_TIMELINE_SEGMENTS // EPISODES, [f"skill-{own}" for own in range(20)])
    rng, frames, room = np.random.default_rng(0), [], FRAME_CHARACTERS
    for moment in wanted_moments(labelling):
        frames.append((*moment, thumbnail(rng.integers(112, 144, (SIDE, SIDE, 3), np.uint8), SIDE)))
        if (room := room - len(frames[-1][2])) <= 0:
            break
    return page_of(Review(labelling, range(EPISODES), [], [], frames))


if __name__ == "__main__":
    main(*sys.argv[1:])
