"""From the released formats. Each archive was written by the last release of its format.

Format 1's inbox has a file that grew after its last reading, a withdrawn file, a file that was
misread and read again, a GBK table read with flags, and a review. Two of its files are gone.
Format 2's workspace, in /srv/news, went through forty random steps: every kind of change to files
and to a database, with withdrawals and reviews. expected.json is what the release said.
"""

import json
import os
import shutil
from itertools import count
from pathlib import Path

import polars as pl
import pytest
from newsroom import feed_table
from support import snapshot
from workspace.desk import Desk, counts

from newsbayes.labels.classes import ClassList
from newsbayes.labels.draws import draws
from newsbayes.labels.withdrawal import ingested_files
from newsbayes.operations.check import check
from newsbayes.operations.problems import open_problems
from newsbayes.scoring.delivery import deliver
from newsbayes.workspace.migrations import migrate
from newsbayes.workspace.nights import read_nights
from newsbayes.workspace.predictions import PREDICTIONS
from newsbayes.workspace.store import tables

LABELS = {
    "球队夺冠": "体育",
    "股市上涨": "财经",
    "油价下调": "财经",
    "央行降息": "财经",
    "芯片量产": "科技",
    "火箭发射成功": "科技",
}


def format_1(folder):
    shutil.unpack_archive(
        Path(__file__).with_name("format-1-with-inbox.tar.xz"), folder, filter="data"
    )
    return Desk(folder, "workspace")


def format_2(folder):
    archive = Path(__file__).with_name("format-2-with-history.tar.xz")
    shutil.unpack_archive(archive, folder, filter="data")
    for file in folder.glob("workspace/feed/2*.parquet"):  # as if it had always been here
        here = pl.col("source_name").str.replace("^/srv/news", str(folder))
        pl.read_parquet(file).with_columns(here).write_parquet(file)
    return Desk(folder, "workspace")


def contents(desk):
    articles = tables.articles(desk.workspace, desk.workspace.manifest()).collect()
    files = {name for name in snapshot(desk.workspace.root) if not name.startswith("cache/")}
    ours = {name for name in files if not Path(name).name.startswith(".") and "/." not in name}
    return articles.rows(), desk.labels(), desk.rows("row_id", "sequence"), desk.cells(), ours


def test_format_2_comes_over_whole_and_its_consumers_go_on(tmp_path):
    desk, expected = format_2(tmp_path), json.loads((tmp_path / "expected.json").read_bytes())
    workspace, classes = desk.workspace, ClassList.of(desk.workspace, desk.settings)
    columns = ("row_id", "source_id", "article_id", "final_label", "final_label_from")
    assert feed_table(workspace, classes).select(columns).rows() == [*map(tuple, expected["feed"])]
    decisions = ingested_files(workspace).select("file_id", "withdrawn", "authoritative")
    assert decisions.rows() == [*map(tuple, expected["withdrawn"])]
    assert [night.version for night in read_nights(workspace)] == expected["nights"]
    assert draws(workspace)["article_id"].to_list() == expected["drawn"]
    assert [problem.id for problem in open_problems(workspace)] == expected["problems"]
    assert desk.read().files_known == len(list(workspace.inbox.iterdir()))
    for _ in range(2):
        assert desk.labels(classes.mapping) == expected["labels"]
        assert feed_table(workspace, classes, expected["cursor"]).is_empty()
        assert deliver(workspace, desk.settings).rows == 0
        desk.read(again=True)
    assert check(workspace).ok and not workspace.set_aside.exists()
    assert [path.name for path in workspace.root.glob("*.json")] == ["manifest.json"]


def test_old_predictions_gain_the_new_columns_so_that_the_folder_reads_as_one_table(tmp_path):
    workspace = format_2(tmp_path).workspace
    before = pl.read_parquet(workspace.predictions / "*/*.parquet")
    migrate(workspace.root)
    after = pl.read_parquet(workspace.predictions / "*/*.parquet")
    assert after.schema == PREDICTIONS and after.select(before.columns).equals(before)


def test_rows_get_their_ids_and_columns_back(tmp_path):
    desk = format_1(tmp_path)
    articles = pl.read_parquet(desk.workspace.root / "articles" / "*.parquet").rows()
    assert sorted(contents(desk)[0]) == sorted(articles) and desk.labels() == LABELS
    assert ingested_files(desk.workspace)["reader_version"].unique().to_list() == [1]
    pairs = zip(desk.rows("source_id", "source"), desk.cells(), strict=True)
    rows = {id_: (Path(source).name, cells) for (id_, source), cells in pairs}
    assert set(rows) == {"c1", "c2", "c3", "c4", "t1", "t2", "b1", "g1", "g2", "g3", None}
    assert len(desk.cells()) == len(rows)
    assert rows["c3"] == ("crawl.jsonl", {"id": "c3", "title": "股市上涨", "site": "丙"})
    assert rows["t2"] == ("table.csv", {"编号": "t2", "标题": "球队夺冠", "栏目名": "体育"})
    assert [rows[id_] for id_ in ("g1", "g3")] == [("gone-1.jsonl", {}), ("gone-2.jsonl", {})]


def test_the_next_night_reads_only_what_is_new(tmp_path):
    desk = format_1(tmp_path)
    assert counts(desk.read()) == (1, 1, 0, 0, 0)
    assert desk.labels() == {**LABELS, "航母下水": "军事"}


def test_a_ledger_with_a_time_from_2300_is_mended(tmp_path):
    desk = format_1(tmp_path)
    part = min(desk.workspace.root.glob("ledger/*"))
    pl.read_parquet(part).with_columns(modified_ns=10_413_792_000 * 10**9).write_parquet(part)
    assert desk.read().added == 1


class Killed(BaseException):
    pass


@pytest.mark.parametrize("released", [format_1, format_2])
def test_a_migration_that_is_cut_short_at_any_write_is_done_again(released, tmp_path, monkeypatch):
    undisturbed = released(tmp_path / "undisturbed")
    migrate(undisturbed.workspace.root)
    for writes in count(step=1 if released is format_1 else 4):
        desk, left = released(tmp_path / str(writes)), iter(range(writes))

        def replace(source, target, left=left, real=os.replace, desk=desk):
            if next(left, None) is None:
                # What a kill would leave, before any handler has tidied up.
                shutil.copytree(desk.workspace.root, desk.folder / "killed", dirs_exist_ok=False)
                patch.undo()
                raise Killed
            real(source, target)

        with monkeypatch.context() as patch:
            patch.setattr(os, "replace", replace)
            try:
                migrate(desk.workspace.root)
                break
            except Killed:
                pass
        killed = Desk(desk.folder, "killed")
        migrate(killed.workspace.root)
        assert contents(killed) == contents(undisturbed)
        killed.read()
        assert not killed.workspace.set_aside.exists()
    assert writes > 8
