"""Sending the feed's changes to the address under [feed]."""

from newsbayes.errors import UserError
from newsbayes.i18n import _
from newsbayes.labels.classes import ClassList
from newsbayes.reports.summary import command
from newsbayes.results.problems import Problem
from newsbayes.results.score import Delivery
from newsbayes.scoring.feed import FEED, open_feed
from newsbayes.settings import Settings
from newsbayes.sources.remote import Address
from newsbayes.workspace import feed as journal
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.news_paths import local_path
from newsbayes.workspace.problems import note_problems
from newsbayes.workspace.store import tables
from newsbayes.workspace.store.manifest import TABLES

_UNDELIVERED = "feed_undelivered"


def deliver(workspace: Workspace, settings: Settings) -> Delivery | None:
    """Sends the changes since the last delivery to the address under [feed], if there is one.

    The cursor moves only afterwards, so the next run makes up for one that failed.
    """
    options = settings.feed
    if not options.url:
        note_problems(workspace, _UNDELIVERED, [])
        return None
    address = options.address(workspace.root)
    destination = f"{address.shown} ({options.table})" if address.is_database else address.shown
    try:
        with workspace.lock("delivery"):  # the desk delivers too, and old rows must not land last
            delivery = _send(workspace, settings, address, destination)
    except UserError as error:
        message = _(
            "The feed was not delivered to {destination}; the next run will catch up.\n{cause}"
        ).format(destination=destination, cause=error)
        again = command(workspace.root, "score")
        problem = Problem(kind=_UNDELIVERED, subject=destination, message=message, command=again)
        note_problems(workspace, _UNDELIVERED, [problem])
        return Delivery(rows=0, error=message)
    note_problems(workspace, _UNDELIVERED, [])
    return delivery


def _send(workspace: Workspace, settings: Settings, address: Address, destination: str) -> Delivery:
    from newsbayes.sources import sinks

    options = settings.feed
    _check_place(workspace, address)
    since, whole_sources = journal.delivered_cursor(workspace, destination), set()
    if address.is_database and not sinks.has_rows(address, options.table):
        since = journal.START
    elif address.is_database and since == journal.START and not workspace.manifest().pruned:
        # The journal may have been lost, and with it the rows that went. Pruned ones must stay.
        ledger = tables.ledger(workspace, workspace.manifest())
        whole_sources = set(ledger.select("source").collect().to_series())
    with open_feed(workspace, ClassList.of(workspace, settings), since) as feed:
        if not feed.rows and not whole_sources:
            return Delivery(rows=0)
        output = sinks.deliver(
            feed,
            address,
            file=f"feed-{feed.cursor}.{options.format}",
            table=options.table,
            own_columns=feed.own.names(FEED.names()),
            whole_sources=whole_sources,
        )
        journal.record_output(workspace, output, feed.articles(), part=feed.cursor)
    journal.save_delivered_cursor(workspace, destination, feed.cursor)
    return Delivery(rows=feed.rows, output=output)


def _check_place(workspace: Workspace, address: Address) -> None:
    """In the inbox, each run would ingest the feed of the run before."""
    taken = [workspace.inbox, workspace.feed, workspace.cache, workspace.models]
    taken += [workspace.predictions, workspace.stories, *map(workspace.inside, TABLES)]
    place = local_path(address)
    for folder in taken:
        if place and place.is_relative_to(folder.resolve()):
            message = _(
                "The feed cannot go into {folder}, which newsbayes itself reads. "
                'Under [feed], choose another url, such as "outbox".'
            )
            raise UserError(message.format(folder=folder))
