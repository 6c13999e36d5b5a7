from pathlib import Path

import pytest
from support import api, configure, invented, sample, snapshot, train, write_jsonl

from newsbayes.cli.launch import launch
from newsbayes.errors import UserError
from newsbayes.models.model import Model
from newsbayes.store.workspace import Workspace


def stored(workspace):
    files = snapshot(workspace).items()
    return {name: data for name, data in files if not name.startswith(("cache", "reports/study"))}


def test_studied_files_change_nothing_until_they_are_trained_on(trained, tmp_path, server):
    file = write_jsonl(tmp_path / "new.jsonl", invented(150, seed=1))
    (trained / "words.txt").write_text("新能源车\n", "utf-8")
    configure(trained, '[text]\ndictionary = "words.txt"\n[paper]\nterms_per_class = 7\n')
    before = stored(trained)
    result = launch("study", trained, paths=[file])
    assert stored(trained) == before
    assert not (trained / "cache" / "study").exists()
    assert result.articles == result.segmented == 150
    assert Path(result.report).is_file()
    digest = api(server, f"artifacts/{Workspace.at(trained).slug}-study-report/latest")
    assert "data:image/svg+xml" in digest["data"]

    after = train(trained, file, settings_file=Path(result.settings))
    assert after.segmented == 200  # the stored ones, under the new dictionary; not the studied
    recipe = Model.load(trained / "models" / after.model_version).card.recipe
    assert (recipe.name, recipe.paper) == ("paper", result.best)


def test_without_paths_it_studies_the_stored_sample(trained):
    before = stored(trained)
    result = launch("study", trained)
    assert (result.articles, result.segmented) == (200, 0)
    assert min(scores.accuracy for scores in result.classifiers) > 0.4
    assert stored(trained) == before


def test_too_few_articles_are_refused_and_leave_no_workspace(server, tmp_path):
    file = write_jsonl(tmp_path / "few.jsonl", sample()[:20])
    with pytest.raises(UserError, match="at least 50 labelled articles, and there are 20"):
        launch("study", tmp_path / "workspace", paths=[file])
    assert not (tmp_path / "workspace").exists()
