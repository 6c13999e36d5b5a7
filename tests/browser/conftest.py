"""A real Chromium, and the pages of one workspace in each language."""

import shutil
from pathlib import Path

import pytest
from evaluation.judging import news, vague
from playwright.sync_api import sync_playwright
from reports.history import LONG_NAMES, add_days, add_nights, night
from support import configure, run, train, write_jsonl

from newsbayes.i18n import set_language
from newsbayes.operations.overview import write_overview
from newsbayes.results.problems import Problem
from newsbayes.settings import load_settings
from newsbayes.workspace.folder import Workspace


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    """A tab that fails the test on a script's error, a dialog or a request to any host."""
    tab, faults = browser.new_page(), []
    tab.set_default_timeout(60_000)
    tab.on("pageerror", faults.append)
    tab.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    tab.on("request", lambda r: r.url.startswith(("file:", "data:")) or faults.append(r.url))
    yield tab
    tab.close()
    assert not faults


@pytest.fixture(scope="session")
def many_errors(tmp_path_factory):
    """The report on a file in which 400 articles of one class have another's label."""
    folder = tmp_path_factory.mktemp("many-errors")
    train(folder / "workspace", write_jsonl(folder / "news.jsonl", news(20)))
    # Ingest strips whole tags from a text, but neither an unclosed one nor those of a path.
    wrong = [
        {"body": row["body"] + "{file}<img onerror=alert(1) src=x", "label": "财经"}
        for row in news(400, ["体育"], seed=3, neutral=2)
    ]
    path = folder / "<" / "script><img src=x onerror=alert(2)>.jsonl"
    given = write_jsonl(path, wrong + vague(10))
    return Path(run("evaluate", folder / "workspace", paths=[given]).report)


@pytest.fixture(scope="session")
def sites(tmp_path_factory):
    """The three kinds of page, by language and kind, for 40 classes with long names."""
    return {name: write_site(tmp_path_factory.mktemp(name), name) for name in ("en", "zh")}


def write_site(folder, language):
    root, workspace = folder / "workspace", Workspace.at(folder / "workspace")
    configure(root, f'language = "{language}"\nworkers = 1\nrecipe = "paper"\n')
    articles = [row | {"label": LONG_NAMES[n // 3]} for n, row in enumerate(news(30))]
    file = write_jsonl(folder / "news.jsonl", articles)
    pages = {
        "report": train(root, file).report,
        "study": run("study", root, paths=[write_jsonl(folder / "few.jsonl", news(15))]).report,
    }
    add_days(workspace, LONG_NAMES, days=20, articles=300)
    add_nights(workspace, map(night, reversed(range(20))))
    problem = Problem(kind="drift", subject="", message="需要处理。", command=f"newsbayes {root}")
    pages["overview"] = write_overview(workspace, load_settings(root), [problem])
    set_language("en")
    return {kind: Path(path) for kind, path in pages.items()}
