import csv
from dataclasses import replace

import pytest

from pipeline.plan import PRESETS, expand, load_plan
from tests.conftest import BOARD, QUICK, exit_code, results
from vanta.errors import UserError
from vanta.report.sweep_page import render_sweep_page
from vanta.report.tables import Row, csv_table, latex_table, markdown_table


def table(folder):
    with (folder / "table.csv").open() as file:
        return list(csv.DictReader(file))


def stages(home):
    return {path: path.stat().st_mtime_ns for path in home.rglob("complete.json")}


def test_adding_a_seed_reruns_nothing(vanta, board_data, empty_home, tmp_path):
    sweep = ("sweep", board_data, "--methods", "vanta,bc", "--vlm", "reference", *QUICK, "--out", tmp_path / "out")
    vanta.ok(*sweep, "--seeds", "0")
    before = stages(empty_home)
    assert "vanta (reference labeller)" in vanta.ok(*sweep, "--seeds", "0,1")
    assert before.items() < stages(empty_home).items()
    rows = table(tmp_path / "out")
    assert [(row["method"], row["seed"]) for row in rows] == [("vanta", "0"), ("bc", "0"), ("vanta", "1"), ("bc", "1")]
    assert min(float(row["score"]) for row in rows[::2]) > max(float(row["score"]) for row in rows[1::2])
    trial = tmp_path / "out" / rows[1]["folder"]
    assert vanta.json("evaluate", trial)["score"] == results(trial)["score"] == float(rows[1]["score"])
    assert list((tmp_path / "out" / "tensorboard").rglob("events.out.tfevents*"))
    assert "another run" in vanta.refused(*sweep, "--seeds", "1")


def test_a_failed_trial_fails_the_sweep_and_spares_the_others(board_data, tmp_path, capsys):
    grid = f"env='{BOARD}','tests.odd_envs:BrokenScore'"
    assert exit_code("sweep", board_data, "--methods", "bc", "--grid", grid, *QUICK, "--out", tmp_path) == 1
    assert "the scorer is broken" in capsys.readouterr().err
    assert [row["status"].partition(":")[0] for row in table(tmp_path)] == ["done", "failed"]


@pytest.mark.slow
def test_early_stopping_drops_hopeless_trials(vanta, board_data, tmp_path):
    plan = tmp_path / "plan.yaml"
    plan.write_text(
        "methods: [no-vlm]\nrungs: 2\nearly_stopping: true\ngrid:\n  low.learning_rate: [3e-3, 2e-3, 1e-9, 2e-9]"
    )
    vanta.ok("sweep", board_data, "--plan", plan, *QUICK, "--out", tmp_path / "out")
    statuses = [row["status"] for row in table(tmp_path / "out")]
    assert "done" in statuses[:2] and "stopped early" in statuses[2:]
    assert "Score against budget" in (tmp_path / "out" / "report.html").read_text()


def test_a_search_is_seeded_and_within_its_ranges(tmp_path):
    plan = tmp_path / "plan.yaml"
    plan.write_text(
        "seeds: [0, 1]\nsearch:\n  samples: 5\n"
        "  space: {low.learning_rate: {loguniform: [1e-4, 1e-2]}, low.chunk: {choice: [2, 4]}}"
    )
    first, second = (expand(load_plan(str(plan), None, None, []), {"dataset": "d"}) for _ in range(2))
    rates = {trial.config.low.learning_rate for trial in first}
    assert first == second and len(first) == 10 and len(rates) == 5 and 1e-4 <= min(rates) < max(rates) <= 1e-2


@pytest.mark.parametrize("preset", sorted(path.stem for path in PRESETS.glob("*.yaml")))
def test_every_preset_is_a_set_of_distinct_trials(preset):
    trials = expand(load_plan(preset, None, None, []), {"dataset": "d"})
    assert len({trial.config.to_yaml() for trial in trials}) == len(trials) > 1


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("absent", None, None, []), "one of codebook-size"),
        ((None, "bc,sac", None, []), "Unknown method 'sac'"),
        ((None, None, "0,x", []), "seeds"),
        ((None, None, None, ["low.chunks=1,2"]), "Did you mean low.chunk"),
    ],
)
def test_a_bad_plan_is_named(flags, cause):
    with pytest.raises(UserError, match=cause):
        expand(load_plan(*flags), {"dataset": "d"})


def test_tables_give_the_mean_and_keep_text_as_text():
    row = Row("=1+1|<b>_$\\x$", "bc", 0, 40.0, "done", "data", "env", {}, "", {}, "runs/a", [], {})
    rows = [row, replace(row, seed=1, score=60.0)]
    assert "bc,0,40.0,'=1+1" in csv_table(rows)
    assert r"| =1+1\|\<b\>_$\\x$ | 50.0 ± 14.1 | 40.0–60.0 | 2 |" in markdown_table(rows)
    assert r"\_\$\textbackslash{}x\$ & 50.0 $\pm$ 14.1" in latex_table(rows)
    assert "<b>_" not in render_sweep_page(rows)
