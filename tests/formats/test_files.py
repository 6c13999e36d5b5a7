from pathlib import Path

import pytest
from pydantic import ValidationError

from newsbayes.errors import UserError
from newsbayes.formats.files import discover, folder_label
from newsbayes.formats.records.options import ReadOptions
from newsbayes.settings.sources import Source, options_for


def test_discovery_is_sorted_and_skips_clutter_and_repeats(save, tmp_path):
    for name in ("b.csv", "x/a.csv", ".a.csv", ".git/a.csv", "~$a.xlsx", "a.csv.part", "Thumbs.db"):
        save(name, "text")
    (tmp_path / "x" / "loop").symlink_to(tmp_path)
    found = discover([tmp_path / "x" / "a.csv", tmp_path, tmp_path / "b.csv"])
    assert [file.path for file in found] == [tmp_path / "b.csv", tmp_path / "x" / "a.csv"]


def test_a_missing_path_is_named(tmp_path):
    with pytest.raises(UserError, match="nowhere"):
        discover([tmp_path / "nowhere"])


@pytest.mark.parametrize(
    "folders",
    ["2024-03-05", "20240305", "2024/03/05", "3月5日", "crawl_0305/sina", "news.163.com", "人民网"],
)
def test_dates_and_sites_are_no_labels(folders):
    assert folder_label(folders.split("/")) is None


@pytest.mark.parametrize("label", ["体育", "互联网", "C000008", "1.sports", "3", "IT"])
def test_a_class_is_found_among_dates_and_sites(label):
    assert folder_label(["sina", label, "2024-03-05"]) == label


def test_a_folder_labels_tables_only_when_asked(save, read, tmp_path):
    save("体育/a.csv", "text\n主队获胜\n")
    assert read(tmp_path)[0].label is None
    assert read(tmp_path, label_from="folder")[0].label == "体育"
    assert read(tmp_path / "体育", label_from="folder")[0].label == "体育"


def test_flags_beat_sources_beat_defaults():
    defaults = ReadOptions(encoding="big5", label_column="a", id_column="a", label_from="file")
    sources = [
        Source(match="sina/*.csv", label_column="b", id_column="b"),
        Source(match="sohu", url_column="b"),
    ]
    flags = ReadOptions(id_column="c", encoding=None, label_from="auto")
    chosen = options_for(Path("/inbox/sina/day/A.CSV"), defaults, sources, flags)
    assert chosen == ReadOptions(encoding="big5", label_column="b", id_column="c")


@pytest.mark.parametrize("settings", [{"encoding": "zip"}, {"encoding": "gbkk"}, {"lable": "a"}])
def test_unknown_settings_are_errors(settings):
    with pytest.raises(ValidationError):
        ReadOptions(**settings)
