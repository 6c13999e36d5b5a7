import re
from string import Formatter

import pytest
from babel.messages import extract, pofile
from support import ROOT

PACKAGE = ROOT / "src" / "newsbayes"
METHODS = {".py": "python", ".html": "jinja2.ext:babel_extract"}
KEYWORDS = {"_": None, "gettext": None, "mark": None, "ngettext": (1, 2)}


@pytest.fixture(scope="module")
def marked():
    folders = [PACKAGE, *(ROOT / name for name in ("flows", "tasks", "deployments"))]
    files = [path for folder in folders for path in folder.rglob("*") if path.suffix in METHODS]
    options = {"trimmed": "true", "silent": "false"}
    return {
        message if isinstance(message, str) else tuple(message[:2])
        for path in files
        for _, message, *_ in extract.extract_from_file(
            METHODS[path.suffix], path, KEYWORDS, options=options
        )
    }


@pytest.fixture(scope="module")
def chinese():
    with (PACKAGE / "locale" / "zh" / "messages.po").open("rb") as file:
        return {
            message.id: message.string[0] if message.pluralizable else message.string
            for message in pofile.read_po(file, "zh")
            if message.id and not message.fuzzy
        }


def placeholders(text):
    braced = {(name, spec) for _, name, spec, _ in Formatter().parse(text) if name}
    return braced | set(re.findall(r"%\(\w+\)", text))


def test_every_message_has_a_translation(marked, chinese):
    assert len(marked) > 500
    assert [message for message in marked if not chinese.get(message)] == []


def test_no_translation_is_left_over(marked, chinese):
    assert set(chinese) - marked == set()


def test_a_translation_has_the_placeholders_of_its_message(chinese):
    english = {key: key if isinstance(key, str) else key[1] for key in chinese}
    assert [t for key, t in chinese.items() if placeholders(t) != placeholders(english[key])] == []
