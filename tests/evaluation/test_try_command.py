import pytest
from support import sample, snapshot, train, write_jsonl

from newsbayes.cli.launch import launch
from newsbayes.errors import UserError


def stored(workspace):
    return {k: v for k, v in snapshot(workspace).items() if not k.startswith("cache")}


def test_a_trial_changes_nothing_but_the_cache(trained, tmp_path):
    snippet = tmp_path / "paper.toml"
    snippet.write_text('recipe = "paper"')
    before = stored(trained)
    result = launch("try_remedy", trained, settings_file=snippet)
    assert 50 < result.articles < 110  # two folds of 200
    gain = result.accuracy.after - result.accuracy.before
    assert result.accuracy.low < gain < result.accuracy.high
    assert stored(trained) == before


def test_a_snippet_that_changes_nothing_is_refused(trained, tmp_path):
    snippet = tmp_path / "same.toml"
    snippet.write_text('recipe = "bayes"')
    with pytest.raises(UserError, match="the same model"):
        launch("try_remedy", trained, settings_file=snippet)


def test_a_trial_starts_from_the_live_recipe(server, tmp_path):
    train(tmp_path / "w", write_jsonl(tmp_path / "news.jsonl", sample()), recipe="paper")
    (tmp_path / "try.toml").write_text('recipe = "bayes"')
    result = launch("try_remedy", tmp_path / "w", settings_file=tmp_path / "try.toml")
    assert result.accuracy.after != result.accuracy.before
