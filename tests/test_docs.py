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
