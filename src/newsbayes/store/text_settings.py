"""Read the user's word lists, which the settings only name."""

from pathlib import Path

from newsbayes.errors import UserError
from newsbayes.ingest.decoding import read_text
from newsbayes.settings.training import TextOptions
from newsbayes.store.workspace import Workspace
from newsbayes.text.normalise import normalise
from newsbayes.text.spec import TextSpec
from newsbayes.text.word_lists import default_stop_words, parse_dictionary, parse_stop_words


def text_spec(workspace: Workspace, options: TextOptions) -> TextSpec:
    def content(name: Path, setting: str) -> str:
        path = workspace.root / name.expanduser()
        if not path.is_file():
            raise UserError(f"{path} does not exist. Correct {setting} under [text].")
        return read_text(path, options.encoding)

    entries = content(options.dictionary, "dictionary") if options.dictionary else ""
    stop_words = default_stop_words()
    if options.stop_words:
        stop_words = parse_stop_words(content(options.stop_words, "stop_words"))
    kept = set(map(normalise, options.keep_words))
    return TextSpec(
        engine=options.engine,
        dictionary=parse_dictionary(entries, str(options.dictionary)),
        stop_words=tuple(word for word in stop_words if word not in kept),
    )
