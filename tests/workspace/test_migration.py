"""From format 1 to format 2. The archive was written by the last release of format 1.

Its inbox has a file that grew after its last reading, a withdrawn file, a file that was misread
and read again, a GBK table read with flags, and a review. Two files that were read are gone.
"""

import os
import shutil
from itertools import count
from pathlib import Path

from workspace.desk import Desk, counts

from newsbayes.intake.migrate import migrate
from newsbayes.intake.withdrawal import ingested_files
from newsbayes.workspace import tables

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


def contents(desk):
    articles = tables.articles(desk.workspace, desk.workspace.manifest()).collect()
    return articles.rows(), desk.labels(), desk.rows("row_id", "sequence"), desk.cells()


def test_format_1_is_read_as_it_is(tmp_path):
    desk = format_1(tmp_path)
    assert desk.labels() == LABELS
    assert ingested_files(desk.workspace)["reader_version"].unique().to_list() == [1]


def test_rows_get_their_ids_and_columns_back(tmp_path):
    desk = format_1(tmp_path)
    articles = contents(desk)[0]
    migrate(desk.workspace, desk.settings)
    assert desk.workspace.manifest().format_version == 2
    assert contents(desk)[:2] == (articles, LABELS)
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
    part = desk.workspace.parts(desk.workspace.manifest(), "ledger")[0]
    tables.write(tables.read(part).with_columns(modified_ns=10_413_792_000 * 10**9), part)
    assert desk.read().added == 1


class Killed(BaseException):
    pass


def test_a_migration_that_is_cut_short_at_any_write_is_done_again(tmp_path, monkeypatch):
    undisturbed = format_1(tmp_path / "undisturbed")
    migrate(undisturbed.workspace, undisturbed.settings)
    for writes in count():
        desk, left = format_1(tmp_path / str(writes)), iter(range(writes))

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
                migrate(desk.workspace, desk.settings)
                break
            except Killed:
                pass
        killed = Desk(desk.folder, "killed")
        assert killed.labels() == LABELS
        migrate(killed.workspace, killed.settings)
        assert contents(killed) == contents(undisturbed)
        killed.read()
        assert not killed.workspace.set_aside.exists()
    assert writes > 8
