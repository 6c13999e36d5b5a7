import pytest
from support import snapshot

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
