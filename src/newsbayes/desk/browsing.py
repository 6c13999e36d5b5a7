"""The routes that show many articles or answers: the search, the team, and what is to settle."""

import threading
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from newsbayes.desk.answering import checked
from newsbayes.desk.context import Visiting
from newsbayes.desk.pages import page
from newsbayes.labels.accuracy import desk_accuracy
from newsbayes.labels.channels import unknown_labels
from newsbayes.labels.desk import search as index
from newsbayes.labels.desk.team import disagreements, team
from newsbayes.labels.editing import map_unknown
from newsbayes.labels.groups import answer_group, shown_groups
from newsbayes.reports.promise import measured_models

routes = APIRouter()
_changing_settings = threading.Lock()


class Group(BaseModel):
    id: str
    label: str
    new: str = Field("", max_length=40, pattern=r"^\P{C}*$")
    """A new class, in place of the label."""


class Channel(BaseModel):
    label: str
    target: str
    """A class, or "" for nothing."""


@routes.get("/find")
def find(
    visit: Visiting,
    q: str = "",
    label: str = "",
    day: str = "",
    source: str = "",
    before: Annotated[int | None, Query(ge=1, lt=2**63)] = None,
) -> Response:
    wanted, workspace = index.Search(q, label, day, source, before), visit.workspace
    found = index.search(workspace, wanted)
    return page(
        "find.html",
        visit=visit,
        wanted=wanted,
        found=found,
        has_more=len(found) == index.PAGE,
        sources=index.source_names(workspace),
        is_complete=index.is_complete(workspace),
    )


@routes.get("/team")
def work(visit: Visiting) -> Response:
    workspace, settings = visit.workspace, visit.current.settings
    audit = desk_accuracy(workspace, settings)
    found, models = team(workspace, visit.queue.today), audit and measured_models(audit)
    return page("team.html", visit=visit, team=found, audit=audit, models=models)


@routes.get("/settle")
def settle(visit: Visiting) -> Response:
    pairs = {pair.article_id: pair for pair in disagreements(visit.workspace)[: index.PAGE]}
    disputed = index.articles_of(visit.workspace, list(pairs))
    return page(
        "settle.html",
        visit=visit,
        disputed=[(article, pairs[article.article_id]) for article in disputed],
        doubted=index.doubtful_labels(visit.workspace),
        groups=shown_groups(visit.workspace),
        channels=unknown_labels(visit.workspace, visit.current.classes)[: index.PAGE],
    )


@routes.post("/settle/group")
def settle_group(visit: Visiting, given: Group) -> Response:
    new = given.new.strip()
    name, settings = new or checked(visit, [given.label])[0], visit.current.settings
    with _changing_settings:
        answer_group(
            visit.workspace, settings, given.id, name, is_new=bool(new), editor=visit.editor.name
        )
    return Response(status_code=204)


@routes.post("/settle/channel")
def settle_channel(visit: Visiting, given: Channel) -> Response:
    checked(visit, [given.target] if given.target else [])
    with _changing_settings:
        map_unknown(visit.workspace, visit.current.classes, given.label, given.target)
    return Response(status_code=204)
