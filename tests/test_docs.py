import re

from support import ROOT

PAGES = [*ROOT.glob("README*.md"), *(ROOT / "docs").rglob("*.md")]


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_every_link_leads_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, path, anchor))
    assert broken == []


def test_the_architecture_names_files_that_exist():
    named = re.findall(
        r"`(\w+/[\w/]+\.py)`", (ROOT / "docs" / "architecture.md").read_text("utf-8")
    )
    assert len(named) > 30
    assert [name for name in named if not (ROOT / "src" / "newsbayes" / name).exists()] == []


def test_each_benchmark_has_its_table_on_one_benchmark_page():
    code = "".join(path.read_text("utf-8") for path in (ROOT / "benchmarks").glob("*.py"))
    names = re.findall(r"^@benchmark\(.*\ndef (\w+)", code, re.M)
    tables = [
        (name, page.relative_to(ROOT).as_posix())
        for page in PAGES
        for name in re.findall(r"^<!-- (\w+) -->$", page.read_text("utf-8"), re.M)
    ]
    assert names and sorted(name for name, _page in tables) == sorted(names)
    assert [page for _name, page in tables if not page.startswith("docs/benchmarks")] == []
