"""The routes of the queue, and of one article. Each change returns the card that comes next."""

from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Response
from pydantic import BaseModel, Field

from newsbayes.desk.context import Visit, Visiting
from newsbayes.desk.pages import page
from newsbayes.i18n import _
from newsbayes.labels.desk.editors import keep_to
from newsbayes.labels.desk.guess import guess
from newsbayes.labels.desk.search import Article, articles_of, is_complete
from newsbayes.labels.desk.team import history
from newsbayes.workspace.cache.desk_index import NoIndexError

routes = APIRouter()

ArticleId = Annotated[str, Field(pattern="^[0-9a-f]{32}$")]
TurnId = Annotated[int, Field(ge=1, lt=2**63)]


class Step(BaseModel):
    article: ArticleId
    turn: TurnId


class Answer(BaseModel):
    article: ArticleId
    turn: TurnId | None = None
    labels: list[str] = Field(min_length=1)


class Classes(BaseModel):
    classes: list[str]


@routes.get("/")
def queue(visit: Visiting) -> Response:
    return page("queue.html", **_next(visit))


@routes.get("/next")
def next_card(visit: Visiting) -> Response:
    return page("card.html", **_next(visit))


@routes.post("/answer")
def answer(visit: Visiting, given: Answer) -> Response:
    labels = checked(visit, given.labels)
    if len(labels) > 1 and visit.current.classes.none in labels:
        raise HTTPException(422, _("An article that fits no class cannot have another."))
    if given.turn is None:
        _stored(visit, given.article)
        visit.queue.answer(given.article, labels, None)
        return page("card.html", **_article(visit, given.article, _("Saved.")))
    is_saved = visit.queue.answer(given.article, labels, given.turn)
    notice = None if is_saved else _("That article was erased, so its answer was not kept.")
    return page("card.html", **_next(visit, notice))


@routes.post("/skip")
def skip(visit: Visiting, step: Step) -> Response:
    visit.queue.skip(step.article, step.turn)
    return next_card(visit)


@routes.post("/undo")
def undo(visit: Visiting, step: Step) -> Response:
    visit.queue.undo(step.article, step.turn)
    return page("card.html", **_next(visit, _("Taken back.")))


@routes.get("/articles/{article_id}")
def article(visit: Visiting, article_id: str) -> Response:
    return page("article.html", **_article(visit, article_id))


@routes.get("/classes")
def own_classes(visit: Visiting) -> Response:
    return page("classes.html", visit=visit)


@routes.post("/classes")
def choose_classes(visit: Visiting, chosen: Classes) -> Response:
    keep_to(visit.workspace, visit.editor.name, checked(visit, chosen.classes))
    return Response(status_code=204)


def checked(visit: Visit, names: list[str]) -> list[str]:
    """The names, each once, if all are classes."""
    if unknown := set(names) - set(visit.current.choices):
        message = _("{name} is not one of the classes. Load the page again.")
        raise HTTPException(422, message.format(name=min(unknown)))
    return list(dict.fromkeys(names))


def _next(visit: Visit, notice: str | None = None) -> dict[str, Any]:
    queue, turn, shown, last, is_ready = visit.queue, None, None, None, True
    try:
        turn, before = queue.turn(), queue.last()
        ids = [one.article_id for one in (turn, before and before[0]) if one]
        found = {one.article_id: one for one in articles_of(visit.workspace, ids)}
        shown = found.get(turn.article_id) if turn else None
        is_ready = bool(shown) or (not turn and is_complete(visit.workspace))
        if before and before[0].article_id in found:
            last = (*before, found[before[0].article_id])
    except NoIndexError:
        is_ready = False
    work = {"turn": turn, "last": last, "today": queue.answered_today(), "is_ready": is_ready}
    return _card(visit, shown, notice) | work | {"is_queue": True}


def _article(visit: Visit, article_id: str, notice: str | None = None) -> dict[str, Any]:
    card = _card(visit, _stored(visit, article_id), notice)
    return card | {"is_queue": False, "history": history(visit.workspace, article_id)}


def _card(visit: Visit, shown: Article | None, notice: str | None) -> dict[str, Any]:
    model, classes = visit.current.model, visit.current.classes
    guessed = guess(visit.workspace, model, classes, shown) if model and shown else None
    return {"visit": visit, "article": shown, "guess": guessed, "notice": notice}


def _stored(visit: Visit, article_id: str) -> Article:
    if not (found := articles_of(visit.workspace, [article_id])):
        raise HTTPException(404, _("There is no such article. It may have been erased."))
    return found[0]
