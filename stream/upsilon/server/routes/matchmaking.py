"""A matchmaker's questions."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from upsilon.analysis.tournaments.requests import TournamentOdds, TournamentRequest
from upsilon.errors import Unavailable
from upsilon.events import check_ids
from upsilon.ladder.head import Head
from upsilon.ladder.outlook import Outlook
from upsilon.matchmaking import requests
from upsilon.matchmaking.balance import balance
from upsilon.matchmaking.opponents import opponents
from upsilon.matchmaking.pairings import pairings
from upsilon.matchmaking.predict import predict
from upsilon.models.common.table import MICRO
from upsilon.models.common.win import Q
from upsilon.pipeline.warming import warm
from upsilon.rules import Rules
from upsilon.server.forecasting import outlook_of, work_out
from upsilon.server.route import LADDER, Query, Reply, route
from upsilon.server.routes.players import ActiveDays, is_active, players_of
from upsilon.server.services import Services
from upsilon.store.views import FEW, PAGE, Rows

Chance = Annotated[float, Meta(ge=0, le=1)]


async def _ask(services: Services, ladder: str, function: Callable[[Outlook, Any], Any], request: Any) -> Reply:
    found = await services.views.look_up(ladder, request.players(), ranks=False)
    if request.is_large():
        return Reply(await services.helpers.run(work_out, function, found, request))
    await warm(found.head.rules)
    return Reply(work_out(function, found, request))


async def rehearse(services: Services, function: Callable[[Outlook, Any], Any], request: Any) -> None:
    """Has a helper answer a question about new players."""
    names = request.players()
    await services.helpers.run(
        work_out, function, Rows(Head(), names, [b""] * len(names), [None] * len(names)), request
    )


async def warm_up(services: Services) -> None:
    """Compiles the kernels, here and in a helper, before the first question needs them."""
    await warm(Rules())
    names = [str(number) for number in range(30)]
    tickets = tuple(requests.Ticket(name, (name,)) for name in names)
    with suppress(Unavailable):
        await rehearse(services, pairings, requests.PairingsRequest(tickets, team_size=5))
        await rehearse(services, balance, requests.BalanceRequest(tuple(zip(names)), teams=3))


@route("POST", LADDER + "/predict", answer=requests.Prediction)
async def predict_match(services: Services, ladder: str, body: requests.PredictRequest) -> Reply:
    """Each team's chance to win, and the chance of a draw."""
    if len(players := body.players()) <= FEW and not body.is_large():
        return Reply(await services.predictor.predict(ladder, body, players))
    return await _ask(services, ladder, predict, body)


@route("POST", LADDER + "/balance", answer=requests.Balance)
async def balance_lobby(services: Services, ladder: str, body: requests.BalanceRequest) -> Reply:
    """The fairest split of a lobby into teams."""
    return await _ask(services, ladder, balance, body)


@route("POST", LADDER + "/pairings", answer=requests.Pairings)
async def pair_tickets(services: Services, ladder: str, body: requests.PairingsRequest) -> Reply:
    """The best set of matches from a queue."""
    return await _ask(services, ladder, pairings, body)


def _tournament(outlook: Outlook, request: TournamentRequest) -> TournamentOdds:
    from upsilon.analysis.tournaments.odds import tournament  # brings SciPy, which nothing else here needs

    return tournament(outlook, request)


@route("POST", LADDER + "/tournament", answer=TournamentOdds)
async def tournament_odds(services: Services, ladder: str, body: TournamentRequest) -> Reply:
    """The odds and seeding of a knockout or a round robin."""
    found = await services.views.look_up(ladder, body.players(), ranks=False)
    return Reply(await services.helpers.run(work_out, _tournament, found, body))


class OpponentsQuery(Query):
    limit: Annotated[int, Meta(ge=1, le=100)] = 10
    min_win: Chance = 0.0
    max_win: Chance = 1.0
    active_days: ActiveDays | None = None
    exclude: list[str] = msgspec.field(default_factory=list)


@route("GET", LADDER + "/players/{player}/opponents")
async def find_opponents(services: Services, ladder: str, player: str, query: OpponentsQuery) -> requests.Opponents:
    """Who would give this player the closest match, out of up to 2,000 on the leaderboard near the wanted rating."""
    views, excluded = services.views, {player, *check_ids(query.exclude, "an excluded player")[0]}
    own = await views.look_up(ladder, [player])
    await warm(own.head.rules)
    rating = next((it.rating - own.head.rules.start for it in players_of(own)), 0.0)
    wanted = min(max(0.5, query.min_win, 0.001), max(query.max_win, 0.001), 0.999)
    (index,) = await views.count_from(ladder, [round((rating - math.log(wanted / (1 - wanted)) / Q) * MICRO)])
    for count in (PAGE // 4, 2 * PAGE):
        near = await views.board(ladder, max(0, min(index - count // 2, own.head.ranked - count)), count)
        names = [
            it.player
            for it in players_of(near)
            if it.player not in excluded and is_active(it, near.head, query.active_days)
        ]
        outlook = outlook_of(await views.look_up(ladder, [player, *names], ranks=False))
        answer = opponents(outlook, player, names, query.min_win, query.max_win, query.limit)
        if len(answer.opponents) == query.limit or count >= own.head.ranked:
            break
    return answer
