import shlex
from pathlib import Path

import pytest
from evaluation.judging import Desk, news, vague
from support import invented, run, sample, snapshot, train, write_jsonl

from newsbayes.errors import UserError
from newsbayes.reports.summaries.trial_summary import narrate_trial
from newsbayes.workspace.registry import open_card


def stored(workspace):
    return {k: v for k, v in snapshot(workspace).items() if not k.startswith("cache")}


def test_a_trial_changes_nothing_but_the_cache(trained, tmp_path):
    snippet = tmp_path / "paper.toml"
    snippet.write_text('recipe = "paper"')
    before = stored(trained)
    result = run("try_remedy", trained, settings_file=snippet)
    assert 50 < result.articles < 110  # two folds of 200
    gain = result.accuracy.after - result.accuracy.before
    assert result.accuracy.low < gain < result.accuracy.high
    assert stored(trained) == before


def test_a_snippet_that_changes_nothing_is_refused(trained, tmp_path):
    snippet = tmp_path / "same.toml"
    snippet.write_text('recipe = "bayes"')
    with pytest.raises(UserError, match="the same model"):
        run("try_remedy", trained, settings_file=snippet)


def test_a_trial_starts_from_the_live_recipe(tmp_path):
    train(tmp_path / "w", write_jsonl(tmp_path / "news.jsonl", sample()), recipe="paper")
    (tmp_path / "try.toml").write_text('recipe = "bayes"')
    result = run("try_remedy", tmp_path / "w", settings_file=tmp_path / "try.toml")
    assert result.accuracy.after != result.accuracy.before


@pytest.fixture
def desk(tmp_path):
    """Trained with `--settings`, on articles of which some have a doubtful label."""
    flipped = [row | {"label": "财经"} for row in news(4, ["体育"], seed=2)]
    desk = Desk(tmp_path, flipped + news() + vague(3))
    own = 'recipe = "paper"\n[paper]\nngrams = 1\n[labels.map]\n"军事" = "国防"\n'
    (tmp_path / "own.toml").write_text(own, "utf-8")
    desk.train(settings_file=tmp_path / "own.toml")
    return desk


def settings_of(command):
    words = shlex.split(command)
    return Path(words[words.index("--settings") + 1])


def test_a_reports_commands_build_on_the_live_models_settings(desk):
    live = open_card(desk.workspace)
    commands = desk.page.xpath("//pre[@class='command']/text()")
    assert desk.plan(settings_of(commands[0])).version == live.version
    desk.evaluate(vague(seed=5))
    for folder in desk.root.glob("reports/*/2*"):
        plan = desk.plan(folder / "ngrams.toml")
        assert (plan.recipe.name, plan.recipe.paper.ngrams) == ("paper", 2)
        assert "国防" in plan.classes


def test_a_trial_builds_on_the_live_models_settings(desk, tmp_path):
    snippet = tmp_path / "mine.toml"
    snippet.write_text("[paper]\nngrams = 1")
    with pytest.raises(UserError, match="the same model"):
        desk.trial(snippet)

    snippet.write_text('[paper]\nparts_of_speech = "all"')
    result = desk.trial(snippet).model_copy(update={"state": "Gain"})
    plan = desk.plan(settings_of(narrate_trial(result, desk.root, snippet).steps[0].command))
    assert (plan.recipe.paper.ngrams, plan.recipe.paper.parts_of_speech) == (1, "all")
    assert "国防" in plan.classes


def test_a_file_that_a_trial_could_not_read_is_named(trained, tmp_path):
    (snippet := tmp_path / "paper.toml").write_text('recipe = "paper"')
    (cut := tmp_path / "cut.parquet").write_bytes(b"PAR1 cut")
    paths = [write_jsonl(tmp_path / "good.jsonl", invented(40, seed=5)), cut]
    result = run("try_remedy", trained, settings_file=snippet, paths=paths)
    assert "cut.parquet" in narrate_trial(result, trained, snippet).text()
