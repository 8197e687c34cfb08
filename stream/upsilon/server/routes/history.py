"""What the ledger holds."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from upsilon import answers
from upsilon.errors import NotFound
from upsilon.ladder.row import FRONT
from upsilon.server.route import LADDER, Query, route
from upsilon.server.routes.players import no_player, players_of
from upsilon.server.services import Services
from upsilon.store.history import History

Position = Annotated[int, Meta(ge=0, le=2**53)]


async def history_of(services: Services, ladder: str) -> History:
    return History(services.views.reader(ladder), ladder, (await services.views.look_up(ladder, [])).head.rules.start)


class HistoryQuery(Query):
    limit: Annotated[int, Meta(ge=1, le=1000)] = 50
    before: Annotated[Position, Meta(description="The `next` of the page before.")] | None = None


@route("GET", LADDER + "/players/{player}/history")
async def get_history(services: Services, ladder: str, player: str, query: HistoryQuery) -> answers.History:
    """A player's changes, newest first, each with its explanation."""
    found = await services.views.look_up(ladder, [player], ranks=False)
    if not found.rows[0]:
        raise no_player(ladder, player)
    (person,) = np.frombuffer(found.rows[0].ljust(FRONT.itemsize, b"\0"), FRONT, 1)
    history = History(services.views.reader(ladder), ladder, found.head.rules.start)
    return answers.History(
        player, *await history.of_player(int(person["number"]), query.before or int(person["last"]), query.limit)
    )


@route("GET", LADDER + "/matches/{match}")
async def get_match(services: Services, ladder: str, match: str) -> answers.RatedMatch:
    """A match, with the chances given and the points moved."""
    if not (found := await (await history_of(services, ladder)).match(match)):
        raise NotFound(f"the ledger of {ladder!r} has no match {match!r}")
    return found


class AfterQuery(Query):
    after: Position = 0


@route("GET", LADDER + "/matches")
async def list_matches(services: Services, ladder: str, query: AfterQuery) -> answers.MatchPage:
    """The match events that count, oldest first. Those of erased players are left out."""
    return await (await history_of(services, ladder)).events_after(query.after)


@route("GET", LADDER + "/changes")
async def list_changes(services: Services, ladder: str, query: AfterQuery) -> answers.LedgerPage:
    """Every change to a rating, oldest first."""
    return answers.LedgerPage(*await (await history_of(services, ladder)).changes_after(query.after))


class CursorQuery(Query):
    cursor: Annotated[str, Meta(pattern="^[0-9]{1,19}$", description="The `next` of the page before.")] = "0"


@route("GET", LADDER + "/ratings")
async def list_ratings(services: Services, ladder: str, query: CursorQuery) -> answers.PlayerPage:
    """Every player with a rating of their own, on the leaderboard or not."""
    names, cursor = await (await history_of(services, ladder)).some_players(query.cursor)
    return answers.PlayerPage(list(players_of(await services.views.look_up(ladder, names))), cursor)
