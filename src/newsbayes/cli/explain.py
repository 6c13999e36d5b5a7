"""The command that says why an article gets its class."""

from dataclasses import asdict
from typing import Annotated

import typer

from newsbayes.cli.common import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption, emit
from newsbayes.errors import UserError
from newsbayes.i18n import _
from newsbayes.settings import load_settings
from newsbayes.text.normalise import article_text
from newsbayes.workspace.folder import Workspace

commands = typer.Typer()


@commands.command()
def explain(
    text: Annotated[
        str, typer.Argument(help="An article's text, or a stored one's id, source's id or URL.")
    ],
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """The class of an article, the terms for and against it, and what is stored of it."""
    from newsbayes.reports.explanation import explanation_text
    from newsbayes.scoring.explain import find_article
    from newsbayes.workspace.registry import open_model
    from newsbayes.workspace.store.compaction import beside_compaction

    if not any(map(str.isalnum, text)):
        raise UserError(_("The text has nothing but punctuation. Give the words of an article."))
    store = Workspace.at(workspace)
    model = open_model(store)
    stored = beside_compaction(store, lambda: find_article(store, load_settings(store.root), text))
    explanation = model.explain(article_text(stored.title, stored.body) if stored else text)
    data = {
        **asdict(explanation.prediction),
        "terms": [asdict(term) for term in explanation.terms],
        "without_encoder": explanation.without_encoder and asdict(explanation.without_encoder),
        **(stored.model_dump(mode="json") if stored else {}),
    }
    emit(as_json, data, explanation_text(explanation, text, stored))
