"""The commented newsbayes.toml of a new workspace, written from the settings model itself."""

import json
from collections.abc import Iterator

from pydantic import BaseModel

from newsbayes.settings import Settings

_HEADER = """\
# Settings of this workspace. Each line shows a default or, marked so, an example; remove its "#"
# to change it. A flag wins over the environment (NEWSBAYES_TEXT__ENGINE), and that over this file.
"""

_EXAMPLES = {
    "dictionary": '"dictionary.txt"',
    "stop_words": '"stop-words.txt"',
    "keep_words": '["不", "没有"]',
    "encoding": '"big5"',
    "classes": '{ "体育" = ["足球", "联赛"], "财经" = [] }',
    "url": '"feed"',
    "map": '{ "足球" = "体育" }',
    "precision": '{ "财经" = 0.98 }',
    "recall": '{ "军事" = 0.95 }',
    "columns": '["id", "url", "title", "label"]',
    "urls": '["dingtalk://SECRET@TOKEN", "wecombot://KEY"]',
    "scheduler": '"tcp://127.0.0.1:8786"',
}

_SOURCES = """
# The keys of [read], for some files only. Repeat the table for each source.
# [[sources]]
# match = "sina/*.csv"
# label_column = "channel"
"""


def settings_template() -> str:
    return "\n".join([_HEADER, *_lines(Settings.model_construct()), _SOURCES])


def _lines(table: BaseModel) -> Iterator[str]:
    for name, field in type(table).model_fields.items():
        if isinstance(field.default, BaseModel):
            yield f"\n# [{name}]"
            yield from _lines(field.default)
        elif name == "sources":
            continue
        elif field.default in (None, (), {}):
            example = _EXAMPLES.get(name, '"NAME"')
            yield f"# {name} = {example}  # Example. {field.description}"
        else:
            yield f"# {name} = {json.dumps(field.default)}  # {field.description}"
