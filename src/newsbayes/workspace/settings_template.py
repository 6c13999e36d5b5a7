"""The newsbayes.toml of a new workspace, in which every line is a comment."""

from collections.abc import Iterator

import tomlkit
from pydantic import BaseModel

from newsbayes.i18n import _, mark
from newsbayes.models.encoder.options import SUGGESTED
from newsbayes.settings import Settings

_HEADER = mark(
    "Settings of this workspace. Each line shows a default or, marked so, an example; "
    "to change it,\n"
    'remove its "#", and that of the [table] that it stands in.\n'
    "A flag wins over the environment (NEWSBAYES_TEXT__ENGINE), and that over this file."
)

_EXAMPLES: dict[str, object] = {
    "dictionary": "dictionary.txt",
    "stop_words": "stop-words.txt",
    "keep_words": ["不", "没有"],
    "encoding": "big5",
    "several_labels": "none",
    "date_order": "day-first",
    "escapes": "backslash",
    "model": SUGGESTED,
    "public_url": "https://news.example.com",
    "classes": {"体育": ["足球", "联赛"], "财经": []},
    "url": "outbox",
    "storage_options": {"endpoint_url": "https://cos.ap-beijing.myqcloud.com"},
    "timeout_seconds": 1800,
    "map": {"足球": "体育"},
    "precision": {"财经": 0.98},
    "recall": {"军事": 0.95},
    "columns": ["id", "url", "title", "label"],
    "urls": ["dingtalk://SECRET@TOKEN", "wecombot://KEY"],
    "scheduler": "tcp://127.0.0.1:8786",
}

_SOURCES = {
    mark("The keys of [read], for some files only. Repeat the table for each source."): {
        "match": "sina/*.csv",
        "label_column": "channel",
    },
    mark("A database to read beside the inbox. A bucket needs only its url."): {
        "url": "mysql+pymysql://crawler:${CRAWLER_PASSWORD}@localhost/news",
        "table": "articles",
        "cursor_column": "id",
    },
}


def settings_template() -> str:
    """Every setting with its default, each as a comment."""
    lines = [*_(_HEADER).splitlines(), "", *_lines(Settings.model_construct())]
    for description, source in _SOURCES.items():
        lines += ["", _(description), *tomlkit.dumps({"sources": [source]}).splitlines()]
    return "".join(f"# {line}\n" if line else "\n" for line in lines)


def _lines(table: BaseModel) -> Iterator[str]:
    for name, field in type(table).model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from ("", f"[{name}]", *_lines(field.default))
        elif name != "sources":
            description, value = _(field.description or name), field.default
            if value in (None, (), {}):
                description = _("Example. {description}").format(description=description)
                value = _EXAMPLES.get(name, "NAME")
            yield f"{name} = {_inline(value)}  # {description}"


def _inline(value: object) -> str:
    if not isinstance(value, dict):
        return tomlkit.item(value).as_string()
    table = tomlkit.inline_table()
    table.update(value)
    return table.as_string()
