"""Read the user's word lists, which the settings only name."""

from pathlib import Path

from newsbayes.errors import UserError
from newsbayes.formats.records import notices
from newsbayes.formats.records.decoding import read_text
from newsbayes.i18n import _
from newsbayes.settings.training import TextOptions
from newsbayes.text.normalise import normalise
from newsbayes.text.spec import TextSpec
from newsbayes.text.word_lists import default_stop_words, parse_dictionary, parse_stop_words
from newsbayes.workspace.folder import Workspace


def text_spec(workspace: Workspace, options: TextOptions) -> TextSpec:
    """The text settings, with the content of the files that they name."""
    entries = _content(workspace, options, "dictionary") if options.dictionary else ""
    stop_words = default_stop_words()
    if options.stop_words:
        stop_words = parse_stop_words(_content(workspace, options, "stop_words"))
    kept = set(map(normalise, options.keep_words))
    return TextSpec(
        engine=options.engine,
        dictionary=parse_dictionary(entries, str(options.dictionary)),
        stop_words=tuple(word for word in stop_words if word not in kept),
    )


def dictionary_notices(workspace: Workspace, options: TextOptions) -> list[notices.Notice]:
    """The notice on the dictionary's lines that are passed over, if there are any."""
    if not options.dictionary:
        return []
    entries = _content(workspace, options, "dictionary")
    return notices.dictionary_notices(entries, str(options.dictionary))


def _content(workspace: Workspace, options: TextOptions, setting: str) -> str:
    name: Path = getattr(options, setting)
    path = workspace.root / name.expanduser()
    if not path.is_file():
        message = _("{path} does not exist. Correct {setting} under [text].")
        raise UserError(message.format(path=path, setting=setting))
    return read_text(path, options.encoding)
