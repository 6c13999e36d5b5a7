"""The commands that take no lock, while another run merges the files that they will read."""

import pytest
from support import command_json, invented, run, without_labels, write_jsonl

from newsbayes.errors import DamagedFileError
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store.compaction import beside_compaction, compact


@pytest.fixture
def overtaken(trained, monkeypatch):
    """The store is merged just after its next reader has listed its files."""
    store, parts = Workspace(trained), Workspace.parts
    for day in range(8):
        news = [{**row, "id": f"{day}-{n}"} for n, row in enumerate(invented(5, seed=10 + day))]
        write_jsonl(store.inbox / f"{day}.jsonl", without_labels(news))
        with store.lock("study"):
            run("ingest", trained)
    with store.lock("study"):
        run("score", trained)

    def listing(workspace, manifest, *tables):
        monkeypatch.setattr(Workspace, "parts", parts)
        compact(store, 1_000_000)
        assert set(store.parts(manifest)) - set(store.parts(store.manifest()))
        return parts(workspace, manifest, *tables)

    monkeypatch.setattr(Workspace, "parts", listing)
    return trained


@pytest.mark.parametrize(
    ("words", "key", "expected"),
    [
        (["status"], "articles", 240),
        (["explain", "7-4"], "final_label_from", "prediction"),
        (["review", "--class", "体育", "--limit", "3"], "exported", 3),
    ],
)
def test_a_command_reads_again(overtaken, words, key, expected):
    assert command_json(*words, "-w", overtaken)[key] == expected


def test_a_file_that_is_really_gone_is_still_reported(trained):
    store = Workspace(trained)

    def read():
        raise DamagedFileError(store.parts(store.manifest())[0])

    with pytest.raises(DamagedFileError):
        beside_compaction(store, read)
