"""Corrections from a spreadsheet, and corrections files as editors save them."""

import csv
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.conftest import results, segments
from tests.runs import make_run
from tests.samples import counting_steps, demonstrations
from tests.test_own_data import COLUMNS, recorded, step_names
from vanta.errors import UserError
from vanta.skills.corrections import Corrections, EditedExport, Stretch, apply_corrections, read_corrections
from vanta.skills.labelling import FoundSkill, Labelling, Summary
from vanta.spreadsheets import MAX_BYTES, read_rows, spreadsheet_text

TABLE = 'episode,start,stop,name\n0,0,40,café light\n1,7,1200,\'=1+1\n1,0,7,"open, shut"\n'
STRETCHES = [
    Stretch(episode=0, start=0, stop=40, name="café light"),
    Stretch(episode=1, start=7, stop=1200, name="=1+1"),
    Stretch(episode=1, start=0, stop=7, name="open, shut"),
]


def read(file, content):
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_corrections(file, [40, 1200])


def delimited(delimiter):
    return TABLE.replace(",", delimiter).replace(f"open{delimiter}", "open,")


SAVED = {
    "plain": TABLE,
    "excel": TABLE.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": TABLE.replace("\n", "\r"),
    "semicolons": "sep=;\n" + delimited(";"),
    "unicode text": delimited("\t").encode("utf-16"),
    "title and empty rows": f"Table 1,,,\n,,,\n{TABLE},,,\n\n",
    "typed": TABLE.replace("episode,start", " Episode , START").replace(",7,", ", 7.0, ").replace("é ", "é\u00a0"),
    "apostrophe dropped": TABLE.replace("'", ""),
    "separate accents": unicodedata.normalize("NFD", TABLE),
    "other columns": 'note,name,stop,start,episode\nsure,café light,40,0,0,\n,=1+1,1200,7,1\n,"open, shut",7,0,1',
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(way, tmp_path):
    assert read(tmp_path / "fix.CSV", SAVED[way]) == Corrections(segments=STRETCHES)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_yaml_reads_the_same_however_it_was_saved(encoding, tmp_path):
    text = "---\r\nrename: \r\n  cafe\u0301: no  # a note\r\nmerge:\r\nsegments:\r\n"
    assert read(tmp_path / "fix.yaml", text.encode(encoding)) == Corrections(rename={"café": "no"})


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("fix.csv", TABLE.encode("cp1252"), "save it as CSV UTF-8"),
        ("fix.csv", "", "no header with the columns episode, start, stop, name"),
        ("fix.csv", TABLE.replace("name", "name,Name"), "two columns named name"),
        ("fix.csv", TABLE.replace("1200", "1.200"), "line 3, has '1.200' as its stop"),
        ("fix.csv", TABLE.replace("0,0,", "0,-1,"), "line 2, has '-1' as its start"),
        ("fix.csv", TABLE.replace('"', ""), "line 4, has more cells than the header"),
        ("fix.csv", TABLE.replace("café", '"café'), "Check its quotes"),
        ("fix.csv", TABLE.replace(",café light", ""), "line 2, has '' at name"),
        ("fix.csv", TABLE.replace("1,0,7", "1,0,8"), "steps 7 to 1200 of episode 1, which overlap"),
        ("fix.xlsx", b"PK\x03\x04", r"saved as \.csv"),
        ("fix.txt", TABLE, r"saved as \.csv"),
    ],
)
def test_a_bad_table_is_named(name, content, cause, tmp_path):
    with pytest.raises(UserError, match=f"{name}.*{cause}"):
        read(tmp_path / name, content)


def test_a_table_past_the_limit_is_not_read(tmp_path):
    with (tmp_path / "fix.csv").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(UserError, match="over 20,000,000 bytes"):
        read_corrections(tmp_path / "fix.csv", [1])


@given(st.text("=+-@'\",; aé", min_size=1).filter(lambda text: text == text.strip()))
def test_any_text_returns_from_a_table_and_is_no_formula_in_it(tmp_path_factory, text):
    with (path := tmp_path_factory.getbasetemp() / "text.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["number", "name"], [1, spreadsheet_text(text)]])
    assert spreadsheet_text(text)[0] not in "=+-@"
    assert [row["name"] for _, row in read_rows(path, ["number", "name"])] == [text]


def test_an_unchanged_export_keeps_skills_apart_that_share_a_name():
    steps, effects = counting_steps([6]), np.random.default_rng(0).normal(size=(6, 2))
    found = Labelling.of([(np.repeat([0, 1], 3), steps, effects)], Summary([FoundSkill("knob", 0.4)] * 2, [], 0.0, 0))
    rows = [Stretch(episode=0, start=start, stop=start + 3, name="knob") for start in (0, 3)]
    assert (
        apply_corrections(EditedExport(segments=rows, skills=["0", "1"]), found, steps, effects, [0]).table
        == found.table
    )
    certain = apply_corrections(Corrections(segments=rows), found, steps, effects, [0]).table
    assert certain.select(["stop", "confidence"]).to_pylist() == [{"stop": 6, "confidence": 1}]


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return recorded(tmp_path_factory.mktemp("own") / "data.hdf5", demonstrations(count=30)[0])


@pytest.fixture
def round_trip(recording, tmp_path, vanta):
    """Exports a run's segments, lets `edit` change the rows, and gives the runs before and after."""

    def run(edit, earlier=None):
        settings = {"data.fraction": 0.8}
        before = make_run(tmp_path / "before", recording, settings | {"corrections": earlier})
        vanta.ok("export", before, "--to", "csv", "--out", path := tmp_path / "segments.csv")
        with path.open(encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file))
        edit(rows)
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]), delimiter=";")
            writer.writeheader()
            writer.writerows(row | {"confidence": "0,5"} for row in rows)
        return before, make_run(tmp_path / "after", recording, settings | {"corrections": str(path)})

    return run


def test_an_export_that_was_only_sorted_and_saved_changes_nothing(round_trip):
    before, after = round_trip(lambda rows: rows.sort(key=lambda row: row["name"]))
    assert segments(after, (*COLUMNS, "skill")) == segments(before, (*COLUMNS, "skill"))
    assert results(after)["skills"] == results(before)["skills"]


def test_edited_rows_are_certain_and_the_others_are_not(round_trip):
    def edit(rows):
        rows[0]["stop"] = rows[1]["start"] = int(rows[0]["stop"]) + 2
        rows[2]["name"] = "slip"
        rows[4]["name"] = rows[5]["name"].upper()

    before, after = (segments(run, COLUMNS) for run in round_trip(edit))
    moved = before[0]["stop"] + 2
    assert after[:6] == [
        before[0] | {"stop": moved, "confidence": 1},
        before[1] | {"start": moved},
        before[2] | {"name": "slip", "confidence": 1},
        before[3],
        before[5] | {"start": 0, "confidence": 1},
        before[6],
    ]


def test_the_export_of_a_corrected_run_carries_its_corrections(round_trip, tmp_path):
    (tmp_path / "fix.yaml").write_text("merge: {'=1+1': [skill-0, skill-1]}")
    before, after = (step_names(segments(run)) for run in round_trip(lambda rows: None, str(tmp_path / "fix.yaml")))
    assert after.tolist() == before.tolist() and set(after) == {"=1+1", "skill-2"}


def test_an_edit_of_the_skills_number_alone_is_not_ignored(round_trip):
    with pytest.raises(UserError, match="Only a row's name sets its skill"):
        round_trip(lambda rows: rows[0].update(skill=rows[1]["skill"]))
