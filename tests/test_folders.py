"""The stage store, and the folder given as --out."""

import pytest

from pipeline.output import Output
from pipeline.store import StageStore
from vanta.errors import UserError
from vanta.storage import Folder


@pytest.fixture
def get(tmp_path):
    return lambda inputs=1, build=lambda folder: folder.write("file", "whole"): StageStore(Folder.at(tmp_path)).get(
        "stage", inputs, build
    )


def test_a_stage_is_built_again_only_for_other_inputs_or_code(get, monkeypatch):
    assert [get().reused, get().reused, get(2).reused] == [False, True, False]
    monkeypatch.setattr("pipeline.store.code_fingerprint", lambda: "edited")
    assert not get().reused


def test_an_unfinished_or_damaged_stage_is_built_again(get):
    def interrupted(folder):
        folder.write("file", "half")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        get(build=interrupted)
    assert not get().reused
    get().folder.write("file", "wrong")
    assert get().folder.read("file") == b"whole"


def test_of_two_rival_builds_the_first_to_finish_stands(get):
    def slower(folder):
        get()
        folder.write("file", "another result")

    assert get(build=slower).folder.read("file") == get().folder.read("file") == b"whole"


def test_a_users_files_are_kept_even_with_overwrite(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(UserError, match="files that vanta did not write"):
        Output(tmp_path, ["a"], overwrite=False)
    Output(tmp_path, ["a"], overwrite=True).publish({"policy/old": "1", "results.json": "1"})
    Output(tmp_path, ["b"], overwrite=True).publish({"results.json": "2"})
    assert Folder.at(tmp_path).names() == [".vanta.json", "notes.txt", "results.json"]


def test_a_call_that_finishes_less_drops_nothing(tmp_path):
    Output(tmp_path, ["a"], overwrite=False).publish({"runs/a/results.json": "1", "table.csv": "1"})
    Output(tmp_path, ["a", "b"], overwrite=False).publish({"table.csv": "2"})
    assert (tmp_path / "runs/a/results.json").read_text() == "1"
    Output(tmp_path, ["a", "b"], overwrite=False).publish({"runs/a/results.json": "3"})


def test_only_the_same_run_may_replace_its_own_untouched_files(tmp_path):
    late = Output(tmp_path, ["b"], overwrite=False)
    for content in "12":
        Output(tmp_path, ["a"], overwrite=False).publish({"results.json": content})
    with pytest.raises(UserError, match="another run"):
        late.publish({"results.json": "3"})
    (tmp_path / "results.json").write_text("edited")
    with pytest.raises(UserError, match=r"your changes to results\.json"):
        Output(tmp_path, ["a"], overwrite=False)


def test_lazy_files_are_written_as_they_come_and_an_interruption_resumes(tmp_path, monkeypatch):
    monkeypatch.setattr("pipeline.output.BATCH_BYTES", 4)

    def files(fail_at=None):
        for number in range(6):
            assert number < 2 or (tmp_path / str(number - 2)).is_file()
            if number == fail_at:
                raise KeyboardInterrupt
            yield str(number), "ab"

    with pytest.raises(KeyboardInterrupt):
        Output(tmp_path, ["a"], overwrite=False).publish(files(fail_at=3))
    Output(tmp_path, ["a"], overwrite=False).publish(files())
    assert Folder.at(tmp_path).names() == [".vanta.json", *"012345"]
