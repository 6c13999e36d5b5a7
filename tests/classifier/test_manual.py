import doctest

from support import ROOT, sample


def test_the_examples_of_the_python_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    given = {
        "texts": [f"{row['title']}\n{row['body']}" for row in sample()],
        "labels": [row["label"] for row in sample()],
        "crawl": [f"{row['title']}\n{row['body']}" for row in sample("unlabelled")],
    }
    page = str(ROOT / "docs" / "python.md")
    failed, tried = doctest.testfile(page, module_relative=False, globs=given, encoding="utf-8")
    assert tried and not failed
