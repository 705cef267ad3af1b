import pytest

from docs import write_settings
from pipeline.config import build_config, parse_assignments, read_settings
from vanta.errors import UserError
from vanta.skills.vocabulary import Skill, read_skills


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        (("--set", "low.update=5"), "Did you mean low.updates"),
        (("--set", "low=5"), "Unknown setting 'low'"),
        (("--set", "low.updates=0"), "greater than or equal to 1"),
        (("--set", "high.discount=.nan"), "high.discount"),
        (("--set", "seed"), "KEY=VALUE"),
        (("--method", "ppo"), "Choose from vanta"),
        (("--config", "absent.yaml"), "Cannot read absent.yaml"),
        (("--set", "vlm.url=http://me:hidden@127.0.0.1/v1"), "no password"),
    ],
)
def test_a_bad_setting_is_named(vanta, tmp_path, option, cause):
    message = vanta.refused("run", "data", "--out", tmp_path, *option)
    assert cause in message and "hidden" not in message


def test_settings_override_the_methods_preset():
    config = build_config({"method": "paper"} | parse_assignments(["low.chunk=4", "low.learning_rate=1e-4"]))
    assert (config.low.chunk, config.low.learning_rate, config.skills.start) == (4, 1e-4, "vq")


def test_a_runs_config_repeats_it_and_still_takes_another_method(tmp_path):
    config, file = build_config({"method": "paper", "seed": 3, "low.chunk": 8}), tmp_path / "config.yaml"
    file.write_text(config.to_yaml())
    assert build_config(read_settings(file)) == config
    assert build_config(read_settings(file) | {"method": "vanta"}) == build_config({"seed": 3})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_config_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    file = tmp_path / "config.yaml"
    text = "---\nseed: '3' \nfilm: FALSE  # a note\n  \nenv: café:Env\nlow:\n  learning_rate: 1e-4"
    file.write_text(text, encoding, newline=newline)
    wanted = {"seed": 3, "film": False, "env": "café:Env", "low.learning_rate": 0.0001}
    assert build_config(read_settings(file)) == build_config(wanted)


@pytest.mark.parametrize(
    ("content", "cause"), [("env: café".encode("cp1252"), "in UTF-8"), (b"low:\n\tchunk: 4", "line 2")]
)
def test_a_config_that_cannot_be_read_says_why(tmp_path, content, cause):
    (tmp_path / "config.yaml").write_bytes(content)
    with pytest.raises(UserError, match=f"config.yaml .*{cause}"):
        read_settings(tmp_path / "config.yaml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_skills_read_the_same_however_they_were_saved(tmp_path, encoding, newline):
    file = tmp_path / "skills.yaml"
    file.write_text("- name: off\n  description: a cafe\u0301 \u00a0 light\n\n- open_door\n", encoding, newline=newline)
    assert read_skills(file) == (Skill("off", "a café light"), Skill("open_door", "open door"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "must be a YAML list"),
        ("[a, a]", "2 skills named 'a'"),
        ("- {name: a, descripton: b}", "unknown key 'descripton'"),
        ("- description: b", "skill 1 has no name"),
        ("- name: a\n  description: b: c", "line 2"),
        ("- name: a\n  name: b", "'name' twice"),
    ],
)
def test_a_bad_skills_file_is_named(tmp_path, text, cause):
    (tmp_path / "skills.yaml").write_text(text)
    with pytest.raises(UserError, match=cause):
        read_skills(tmp_path / "skills.yaml")


def test_the_settings_page_is_current():
    assert write_settings.PAGE.read_text("utf-8") == write_settings.page()
