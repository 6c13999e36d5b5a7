"""The first guide and the one on a held-back night, typed as they stand."""

import re
import shlex
import subprocess
from pathlib import Path

import polars as pl
from support import ROOT, command, command_json, problems, run


def shell_blocks(name):
    return re.findall(r"```sh\n(.*?)```", (ROOT / "docs/guides" / name).read_text("utf-8"), re.S)


def enter(block):
    """Flows run without Prefect here."""
    workspace = Path("workspace").resolve()
    for line in block.splitlines():
        match shlex.split(line, comments=True):
            case ["newsbayes", "train", *paths]:
                run("train", workspace, paths=[Path(path).resolve() for path in paths])
            case ["newsbayes", "score"]:
                run("score", workspace)
            case ["newsbayes", *words]:
                assert command(*words)[0] == 0, line
            case _:
                subprocess.run(line, shell=True, check=True)


def test_the_guides_lead_to_classified_news_and_through_a_held_back_night(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PREFECT_API_URL", "")
    Path("src").symlink_to(ROOT / "src")
    _install, init, train, _without_labels, *classify = shell_blocks("first-model.md")
    for block in (init, train, *classify):
        enter(block)
    assert pl.read_csv("classified.csv")["predicted"].count() == 20
    assert pl.read_csv("classes.csv")["final_label"].count() == 220
    assert problems("workspace") == []
    live = command_json("status")["live_model"]["version"]

    harm, status, withdraw, train_and_check, _roll_back = shell_blocks("held-back.md")
    enter(harm + status)
    [problem] = problems("workspace")
    assert problem["kind"] == "held_back"
    assert re.search(r"withdraw .*bad\.jsonl", problem["command"])
    enter(withdraw + train_and_check)
    assert command_json("status")["live_model"]["version"] == live
