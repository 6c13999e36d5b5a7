"""A store whose files do not fit its manifest or its registry."""

import shutil

import pytest
from support import invented, snapshot, train, write_jsonl
from workspace.desk import A, B, C

from newsbayes import UserError
from newsbayes.intake.withdrawal import set_withdrawn


@pytest.mark.parametrize("since", ["ingest", "withdrawal"])
def test_an_older_manifest_is_refused_and_nothing_is_deleted(desk, since):
    workspace = desk.workspace
    desk.add("a.jsonl", (A, "甲"))
    older = workspace.manifest_file.read_bytes()
    if since == "ingest":
        desk.add("b.jsonl", (B, "乙"))
    else:
        set_withdrawn(workspace, "a.jsonl", withdrawn=True)
    labels = desk.labels()
    workspace.manifest_file.write_bytes(older)
    before = snapshot(workspace.root)
    with pytest.raises(UserError, match=r"manifest\.json is older .* revision 2, .* reached 3"):
        train(workspace.root)
    assert before.items() <= snapshot(workspace.root).items()
    shutil.copy(workspace.manifest_copy, workspace.manifest_file)
    desk.read()
    assert desk.labels() == labels


def test_going_on_from_an_older_manifest_sets_the_newer_parts_aside(desk):
    workspace = desk.workspace
    desk.add("a.jsonl", (A, "甲"))
    older, listed = workspace.manifest_file.read_bytes(), workspace.parts(workspace.manifest())
    desk.add("b.jsonl", (B, "乙"))
    newer = {path.read_bytes() for path in set(workspace.parts(workspace.manifest())) - set(listed)}
    workspace.manifest_file.write_bytes(older)
    workspace.manifest_copy.unlink()
    desk.add("c.jsonl", (C, "丙"))
    assert desk.labels() == {A: "甲", C: "丙"}
    assert set(snapshot(workspace.set_aside).values()) == newer


def test_a_missing_part_is_named(desk):
    desk.add("a.jsonl", (A, "甲"))
    [part] = desk.workspace.parts(desk.workspace.manifest(), "labels")
    part.unlink()
    with pytest.raises(UserError, match=f"{part.name} is missing"):
        desk.read()


def test_no_model_is_deleted_for_a_lost_or_older_registry(desk):
    workspace = desk.workspace
    train(workspace.root, write_jsonl(desk.folder / "a.jsonl", invented(60, 1)), workers=1)
    [model], registry = workspace.model_folders(), workspace.registry_file.read_bytes()
    workspace.registry_file.unlink()
    with pytest.raises(UserError, match=rf"registry\.json is missing.*{model.name}"):
        train(workspace.root)
    assert workspace.model_folders() == [model]

    workspace.registry_file.write_bytes(registry)
    unknown = shutil.copytree(model, workspace.model_folder("bayes-0123456789"))
    train(workspace.root, workers=1)
    [moved] = workspace.set_aside.glob(f"*/models/{unknown.name}")
    assert snapshot(moved) == snapshot(model) and not unknown.exists()
