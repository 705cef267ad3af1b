"""Runs, datasets and VLM caches that earlier releases wrote. They are never written again."""

import json
from pathlib import Path

import numpy as np
import pytest

from pipeline.commands import evaluate
from pipeline.workers import OwnProcess
from tests.conftest import results
from tests.store_release import MODELS, QUERY, REPLY, contents
from vanta.storage import Folder
from vanta.vlm.cache import AnswerCache

pytestmark = pytest.mark.parametrize("folder", sorted(Path(__file__).parent.glob("stored/*")), ids=lambda own: own.name)


def test_it_reads_and_acts_as_when_it_was_stored(folder):
    now, then = contents(folder), json.loads((folder / "contents.json").read_text())
    assert np.allclose(now.pop("actions"), then.pop("actions"), atol=1e-4)
    assert now == then


def test_it_scores_and_exports(folder, tmp_path, vanta):
    assert evaluate(folder / "run", {}, [], OwnProcess())["score"] == results(folder / "run")["score"]
    vanta.ok("export", folder / "run", "--to", "rllib", "--dataset", folder / "data", "--out", tmp_path / "rows")
    assert list((tmp_path / "rows").rglob("*.parquet"))


def test_its_answers_are_found(folder):
    for model in MODELS:
        cache = AnswerCache(Folder.at(folder / "vlm"), model)
        assert cache.get(cache.key(QUERY)) == REPLY
