import shlex
from pathlib import Path

import lxml.html
import pytest
from support import api, cli_json, configure, invented, run, sample, snapshot, train, write_jsonl

from newsbayes.cli.launch import launch
from newsbayes.errors import UserError
from newsbayes.formats.records.options import ReadOptions
from newsbayes.models.model import Model


def stored(workspace):
    files = snapshot(workspace).items()
    return {name: data for name, data in files if not name.startswith(("cache", "reports/study"))}


def test_studied_files_change_nothing_until_they_are_trained_on(trained, tmp_path):
    file = write_jsonl(tmp_path / "new.jsonl", invented(150, seed=1))
    (trained / "words.txt").write_text("新能源车\n", "utf-8")
    configure(trained, '[text]\ndictionary = "words.txt"\n[paper]\nterms_per_class = 7\n')
    before = stored(trained)
    result = run("study", trained, paths=[file])
    assert stored(trained) == before
    assert not (trained / "cache" / "study").exists()
    assert result.articles == result.segmented == 150
    assert Path(result.report).is_file()

    after = train(trained, file, settings_file=Path(result.settings))
    assert after.segmented == 200  # the stored ones, under the new dictionary; not the studied
    recipe = Model.load(trained / "models" / after.model_version).card.recipe
    assert (recipe.name, recipe.paper) == ("paper", result.best)


def test_without_paths_it_studies_the_stored_sample(trained):
    before = stored(trained)
    result = run("study", trained)
    assert (result.articles, result.segmented) == (200, 0)
    assert min(scores.accuracy for scores in result.classifiers) > 0.4
    assert stored(trained) == before


def test_too_few_articles_are_refused_and_leave_no_workspace(server, tmp_path):
    file = write_jsonl(tmp_path / "few.jsonl", sample()[:20])
    with pytest.raises(UserError, match="at least 50 labelled articles, and there are 20"):
        launch("study", tmp_path / "workspace", paths=[file])
    assert not (tmp_path / "workspace").exists()


def test_the_pages_command_trains_on_the_studied_files(server, tmp_path):
    rows = [{"甲": row["body"], "乙": row["label"]} for row in invented(60, seed=1)]
    file, workspace = write_jsonl(tmp_path / "my news.jsonl", rows), tmp_path / "workspace"
    read = ReadOptions(body_column="甲", label_column="乙")
    result = launch("study", workspace, paths=[file], read=read)
    pages = [
        artifact["data"] for artifact in api(server, "artifacts/filter", {"sort": "CREATED_DESC"})
    ]
    assert any("## Parameter study" in page and "data:image/svg+xml" in page for page in pages)

    page = lxml.html.fromstring(Path(result.report).read_text("utf-8"))
    (command,) = page.xpath("//pre[@class='command']/text()")
    trained = cli_json(*shlex.split(command)[1:])
    assert (trained["articles"], trained["model_version"][:5]) == (60, "paper")
