import re

import pytest
from support import configure

from newsbayes import UserError
from newsbayes.settings import load_settings
from newsbayes.workspace.settings_template import settings_template


def test_flag_beats_environment_beats_file_beats_default(tmp_path, monkeypatch):
    assert load_settings(tmp_path).recipe == "bayes"
    configure(tmp_path, 'recipe = "paper"\n[paper]\nngrams = 3\nterms_per_class = 9')
    assert load_settings(tmp_path).recipe == "paper"
    monkeypatch.setenv("NEWSBAYES_RECIPE", "nbsvm")
    monkeypatch.setenv("NEWSBAYES_PAPER__NGRAMS", "4")
    found = load_settings(tmp_path, flags={"recipe": None})
    assert (found.recipe, found.paper.ngrams, found.paper.terms_per_class) == ("nbsvm", 4, 9)
    assert load_settings(tmp_path, flags={"recipe": "bayes"}).recipe == "bayes"


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ('recipie = "paper"', "Unknown setting recipie.\nDid you mean recipe?"),
        ('[text]\nengin = "jieba"', "Did you mean text.engine?"),
        ("workers = -1", "Invalid setting workers"),
        ("[targets]\nprecision = { 财经 = 0.98 }", "a Chinese key needs quotes"),
        ('[schedule]\ntimezone = "Mars/Base"', "not a time zone"),
        ('[targets]\nprecision = { "a" = 0.9 }\nrecall = { "a" = 0.9 }', "keep one"),
    ],
)
def test_a_mistake_is_named_with_its_fix(tmp_path, toml, message):
    configure(tmp_path, toml)
    with pytest.raises(UserError, match=re.escape(message)):
        load_settings(tmp_path)


def test_the_template_is_valid_with_every_line_switched_on(tmp_path):
    defaults = load_settings(tmp_path)
    switched_on = re.sub(r"(?m)^# (?=\[|\w+ = )", "", settings_template())
    configure(tmp_path, switched_on)
    assert load_settings(tmp_path).targets.precision == {"财经": 0.98}
    configure(
        tmp_path, re.sub(r"(?m)^.*# Example\..*$", "", switched_on.partition("[[sources]]")[0])
    )
    assert load_settings(tmp_path).model_dump() == defaults.model_dump()


@pytest.mark.parametrize("name", ["NEWSBAYES_RECIPEE", "NEWSBAYES_TEXT_ENGINE"])
def test_a_mistyped_variable_is_refused(name, tmp_path, monkeypatch):
    monkeypatch.setenv("NEWSBAYES_SERVICE_HOST", "not ours")
    load_settings(tmp_path)
    monkeypatch.setenv(name, "paper")
    with pytest.raises(UserError, match=name):
        load_settings(tmp_path)
