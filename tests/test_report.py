"""A run's page, in a real browser."""

import base64
import csv
import io
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from benchmarks.browser import CHROMIUM, open_browser
from examples.switchboard import Switchboard
from pipeline.workers import OwnProcess, StoredOnly
from tasks.thumbnails import draw_thumbnails
from tests.conftest import BOARD, segments
from tests.pages import make_page, page_of, random_labelling
from tests.runs import make_run
from tests.samples import demonstrations
from tests.test_own_data import recorded, step_names
from vanta.errors import UserError
from vanta.report import samples
from vanta.report.film import thumbnail
from vanta.report.review import Review
from vanta.skills.labelling import Answer, Question
from vanta.skills.vocabulary import Skill
from vanta.video.footage import Footage

SETTINGS = {"env": BOARD, "data.fraction": 0.5}
MARKUP = "</script><script>document.title='ran'</script><img src=x.png>\"'"
FORMULA = "=1+1"


class Blind(Switchboard):
    def frame(self, observation):
        raise UserError("Cannot draw the scene.")


@pytest.fixture(scope="module")
def steps():
    return demonstrations(count=16)[0]


@pytest.fixture(scope="module")
def dataset(steps, tmp_path_factory):
    return recorded(tmp_path_factory.mktemp("board") / "data.hdf5", steps)


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not on the PATH")
    with open_browser() as running:
        yield running


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page from disk. It must ask for nothing else, and raise no error."""
    file, requests, errors = tmp_path / "report.html", [], []
    with browser.new_context() as context:

        def open_page(html):
            file.write_text(html, "utf-8")
            page = context.new_page()
            page.on("request", lambda request: requests.append(request.url))
            page.on("pageerror", errors.append)
            page.goto(file.as_uri())
            return page

        yield open_page
    assert {url for url in requests if not url.startswith(("data:", "blob:"))} == {file.as_uri()}
    assert not errors


def point_at(page, episode, step, length):
    bar = page.locator(f"#episode-{episode} .bar")
    bar.hover(position={"x": bar.bounding_box()["width"] * (step + 0.5) / length, "y": 7})


def answer(page, name):
    page.fill("#name", name)
    page.press("#name", "Enter")


def save(page, file):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(file)
    return SETTINGS | {"corrections": str(file)}


def test_hovering_shows_that_steps_frame_and_skill(steps, dataset, show, tmp_path):
    page, rows = show(make_page(dataset, SETTINGS)), segments(make_run(tmp_path / "run", dataset, SETTINGS))
    everything = [(number, step) for number, own in enumerate(steps.episodes) for step in range(len(own))]
    frames = np.stack([Switchboard().frame(own)[::2, ::2] for own in steps.observations[steps.row]]).astype(np.int16)
    for row in rows[0], rows[-1]:
        episode, step = row["episode"], row["start"] + 3
        point_at(page, episode, step, len(steps.episodes[episode]))
        assert page.inner_text("#tip .chip") == row["name"]
        shown = int(re.search(r"The frame is step (\d+)", page.inner_text("#tip"))[1])
        content = base64.b64decode(page.get_attribute("#tip img", "src").partition(",")[2])
        picture = np.array(Image.open(io.BytesIO(content)).resize((224, 224)))[::2, ::2]
        nearest = everything[np.abs(frames - picture).sum(axis=(1, 2, 3)).argmin()]
        assert nearest == (episode, shown) and abs(shown - step) <= 1


def test_corrections_made_in_the_page_reach_the_next_run_and_add_up(steps, dataset, show, tmp_path, vanta):
    rows = segments(make_run(tmp_path / "found", dataset, SETTINGS))
    found, episode = step_names(rows), rows[0]["episode"]
    page = show(make_page(dataset, SETTINGS))

    def correct(start, stop, name):
        point_at(page, episode, start, len(steps.episodes[episode]))
        page.mouse.down(), page.mouse.up()
        page.fill("#start", str(start)), page.fill("#stop", str(stop))
        answer(page, name)

    def rename(old, new):
        page.locator("h3", has=page.get_by_text(old, exact=True)).locator("[data-rename]").first.click()
        answer(page, new)

    rename("skill-0", MARKUP)
    correct(1, 6, "slip")
    rename("skill-2", "mistake")
    page.click("#undo")
    page = show(make_page(dataset, save(page, tmp_path / "first.yaml")))
    rename("skill-1", MARKUP)
    rename(MARKUP, FORMULA)
    correct(2, 4, MARKUP)
    run = make_run(tmp_path / "corrected", dataset, save(page, tmp_path / "second.yaml"))

    wanted = np.where(found == "skill-2", "skill-2", FORMULA).tolist()
    wanted[1:6] = ["slip", MARKUP, MARKUP, "slip", "slip"]
    assert step_names(segments(run)).tolist() == wanted
    assert len({row["skill"] for row in segments(run)}) == 4
    vanta.ok("export", run, "--to", "csv", "--out", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as file:
        assert {row["name"] for row in csv.DictReader(file)} == {f"'{FORMULA}", MARKUP, "slip", "skill-2"}


def test_names_stay_text_beside_the_vlms_pictures_and_answers(show):
    names, picture = [MARKUP, FORMULA], thumbnail(np.zeros((8, 8, 3), np.uint8))
    labelling = random_labelling(3, 2, names, [Answer(Question(1, 0, 4), 1, [0.7, 0.2, 0.1])])
    page = show(page_of(Review(labelling, [0, 5, 9], [Skill(name, name) for name in names], [[picture]], [])))
    assert page.locator(".skill h3 .chip").all_inner_texts() == names
    assert page.locator("#filter option").all_text_contents()[1:] == names
    assert page.inner_text(".answers figcaption").splitlines() == [f"{MARKUP} 0.70", "=1+1 0.20", "ep. 5, 0–4"]
    assert page.get_attribute(".answers img", "src") == picture
    page.locator(".card").first.click()
    assert page.locator("#choices button").all_inner_texts() == names
    assert page.locator("img").count() == 1 and page.locator("script").count() == 2
    page.evaluate(
        """document.body.append(Object.assign(document.createElement("script"), {text: "document.title=1"}))"""
    )
    assert page.title() == "vanta: random labels"


def test_the_least_certain_come_first_and_the_order_of_skills_is_counted(show):
    labelling = random_labelling(9, 2, ["a", "b", "c"])
    rows = labelling.table.sort_by("confidence").to_pylist()
    page = show(page_of(Review(labelling, range(9), [], [], [])))
    assert "ep. {episode}, {start}–{stop}, confidence {confidence:.2f}".format(**rows[0]) in page.inner_text(".card")

    def episodes():
        return list(map(int, page.locator(".timeline b").all_text_contents()))

    assert episodes() == list(dict.fromkeys(row["episode"] for row in rows))
    page.select_option("#sort", "number"), page.select_option("#filter", "a")
    assert episodes() == sorted({row["episode"] for row in rows if row["name"] == "a"})
    counts = page.locator(".transitions td + td").all_text_contents()
    assert counts == ["3", "3", "3", "", "3", "", "", "", "3", "3", "", ""]
    assert sorted(page.locator(".orders td + td").all_inner_texts()) == ["a → b", "b → c", "c → a"]


def test_the_last_of_many_timelines_can_be_reached(show):
    page = show(page_of(Review(random_labelling(200, 2, ["a", "b"]), range(200), [], [], [])))
    last = page.locator(".timeline").last
    last.scroll_into_view_if_needed()
    point_at(page, episode := last.locator("b").inner_text(), 5, 8)
    assert f"ep. {episode}, 4–8" in page.inner_text("#tip") and page.locator(".timeline").count() == 200


def frame_count(html):
    return html.count("data:image/webp")


def test_frames_are_drawn_once(dataset):
    assert frame_count(make_page(dataset, SETTINGS)) == frame_count(make_page(dataset, SETTINGS, StoredOnly())) > 100


@pytest.mark.parametrize(
    ("settings", "said"),
    [({}, ["The report has no frames. Cannot draw the scene."]), ({"film": False}, []), ({"method": "flat"}, [])],
)
def test_a_page_needs_no_drawing(dataset, settings, said):
    workers, heard = OwnProcess(), []
    workers.say = heard.append
    html = make_page(dataset, {"env": "tests.test_report:Blind"} | settings, workers)
    assert (frame_count(html), heard) == (0, said) and "16 episodes" in html


def test_drawing_stops_at_either_budget():
    class Grey(Footage):
        def frames(self, moments):
            return (np.full((8, 8, 3), 99, np.uint8) for _ in moments)

    batches = [[(7, 1), (7, 0)], [(0, 0), (0, 1)]]
    drawn = draw_thumbnails(batches, Grey(), 60, 10**6)
    assert [frame[:2] for frame in drawn] == [(7, 0), (7, 1), (0, 0), (0, 1)]
    assert draw_thumbnails(batches, Grey(), 0, 10**6) == drawn[:1]
    assert draw_thumbnails(batches, Grey(), 60, 3 * len(drawn[0][2])) == drawn[:3]


@given(st.integers(3, 30), st.integers(1, 9), st.integers(1, 3), st.integers(1, 5))
def test_every_card_has_its_frames_and_no_frame_is_outside_its_episode(episodes, count, skills, length):
    labelling = random_labelling(episodes, count, list("abc")[:skills], length=length)
    moments, rows = samples.wanted_moments(labelling), labelling.table.to_pylist()
    assert len(set(moments)) == len(moments)
    assert all(0 <= episode < episodes and 0 <= step <= count * length for episode, step in moments)
    for skill, gallery in enumerate(samples.gallery_rows(labelling)):
        assert {rows[row]["skill"] for row in gallery} == {skill}
        assert {(rows[row]["episode"], rows[row][end]) for row in gallery for end in ("start", "stop")} <= set(moments)


@pytest.mark.parametrize(("episodes", "count", "shown"), [(1100, 2, 1000), (50, 1000, 40)])
def test_a_large_run_keeps_to_the_pages_limits(episodes, count, shown):
    labelling = random_labelling(episodes, count, ["a", "b"], length=1)
    assert len(samples.timeline_rows(labelling)) == shown
    assert len(samples.wanted_moments(labelling)) == samples.MAX_FRAMES
