"""Workspaces as each format version wrote them. A release adds one, and changes none.

Each archive holds a workspace without its cache and reports, and expected.json: what that release
said of it. The articles are the demo's, which a model wrote and labelled.
"""

import json
import shutil
from pathlib import Path

import pytest
from support import command_json, run, sample, train, write_jsonl

from newsbayes import load_model
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.migrations import migrate
from newsbayes.workspace.store.rows import own_columns, rows


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*.tar.xz")), ids=lambda path: path.name)
def stored(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path, filter="data")
    return tmp_path / "workspace", json.loads((tmp_path / "expected.json").read_bytes())


def test_every_model_predicts_as_it_did(stored):
    workspace, expected = stored
    assert len(expected["predictions"]) == 3
    for version, predictions in expected["predictions"].items():
        found = load_model(workspace, version=version).predict(expected["texts"])
        assert [{name: getattr(one, name) for name in predictions[0]} for one in found] == [
            pytest.approx(p, abs=1e-5) for p in predictions
        ]


def test_articles_labels_and_predictions_are_all_there(stored):
    workspace, expected = stored
    status = command_json("status", "-w", workspace)
    assert {key: status[key] for key in expected["status"]} == expected["status"]


def test_every_article_has_its_rows(stored):
    root, expected = stored
    workspace = Workspace.at(root)
    migrate(workspace.root)
    found = rows(workspace, workspace.manifest()).collect()
    assert found["article_id"].n_unique() == expected["status"]["articles"]
    columns = dict(
        zip(found["row_id"], own_columns(workspace, workspace.manifest(), found), strict=True)
    )
    # Format 1 kept no rows, and the files that it read are not in its archive.
    assert columns == expected.get("rows", {row_id: {} for row_id in columns})


def test_the_next_night_and_day_go_on_from_it(stored, tmp_path):
    workspace, expected = stored
    night = train(workspace, write_jsonl(tmp_path / "more.jsonl", sample()), workers=1)
    assert night.state == "Promoted" and night.gate.articles > 0
    assert night.ingest.added == len(sample()) - expected["status"]["labelled"]
    assert run("score", workspace).scored == 0
