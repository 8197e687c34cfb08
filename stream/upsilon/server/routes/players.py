"""Players and leaderboards."""

import math
import struct
from collections.abc import Iterator
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta

from upsilon.answers import Leaderboard, Player, Players, SeasonBoard, Spread, Standing
from upsilon.errors import NotFound, Refusal
from upsilon.events import Id, check_ids
from upsilon.ladder.head import Head
from upsilon.ladder.row import FRONT
from upsilon.models import parse_model
from upsilon.models.common.table import DAY, MICRO
from upsilon.server.route import LADDER, Query, route
from upsilon.server.services import Services
from upsilon.store.connection import Damaged
from upsilon.store.stored import WAY_OUT
from upsilon.store.views import PAGE, Rows

MAX_PLAYERS_ASKED = 10_000
_MOST_FILTERED = 200_000
Limit = Annotated[int, Meta(ge=1, le=PAGE)]
Offset = Annotated[int, Meta(ge=0, le=2**31)]
ActiveDays = Annotated[
    float, Meta(ge=0, le=1e6, description="Only who played within so many days of the ladder's clock.")
]

_front = struct.Struct("<" + "".join(FRONT[name].char.replace("l", "q") for name in FRONT.names or ())).unpack_from


def players_of(found: Rows) -> Iterator[Player]:
    """The known ones."""
    head, rules = found.head, found.head.rules
    model = parse_model(rules.model)
    width = len(model.newcomer())
    for name, row, rank in zip(found.names, found.rows, found.ranks, strict=True):
        if not row:
            continue
        if len(row) < FRONT.itemsize + 8 * width:
            raise Damaged(f"the row of {name!r} is cut short; {WAY_OUT}")
        _, at, _, matches, wins, draws, *_, micro_points = _front(row)
        rating, deviation = rules.start + micro_points / MICRO, None
        if width:
            idle = np.array([(head.now - at) / DAY if head.now > at else 0.0])
            deviations = model.deviation(np.frombuffer(row, float, width, FRONT.itemsize)[None], idle)
            deviation = None if deviations is None else float(deviations[0])
        percentile = rank and 100 * (1 - (rank - 1) / max(head.ranked, rank))
        provisional, tier = matches < rules.provisional_matches, rules.tier(rating) if rules.tiers else None
        yield Player(
            name,
            rating,
            rank,
            matches,
            wins,
            draws,
            percentile,
            provisional,
            deviation,
            tier,
            None if math.isnan(at) else at,
        )


def is_active(player: Player, head: Head, days: float | None) -> bool:
    return days is None or (player.last_played is not None and player.last_played >= head.now - days * DAY)


def no_player(ladder: str, player: str) -> NotFound:
    return NotFound(f"ladder {ladder!r} has no player {player!r}")


@route("GET", LADDER + "/players/{player}")
async def get_player(services: Services, ladder: str, player: str) -> Player:
    """A player's rating and rank."""
    for found in players_of(await services.views.look_up(ladder, [player])):
        return found
    raise no_player(ladder, player)


class PlayersRequest(msgspec.Struct, forbid_unknown_fields=True):
    players: Annotated[list[Id], Meta(max_length=MAX_PLAYERS_ASKED)]


@route("POST", LADDER + "/players")
async def get_players(services: Services, ladder: str, body: PlayersRequest | list[Id]) -> Players:
    """Many players at once, in the order asked."""
    asked = body if isinstance(body, list) else body.players
    if len(asked) > MAX_PLAYERS_ASKED:
        raise Refusal(f"{len(asked):,} players were asked for; the limit is {MAX_PLAYERS_ASKED:,}", "too_large")
    found = await services.views.look_up(ladder, check_ids(asked, "a player id")[0])
    return Players(
        list(players_of(found)), [name for name, row in zip(found.names, found.rows, strict=True) if not row]
    )


class PageQuery(Query):
    limit: Limit = 50
    offset: Offset = 0


class BoardQuery(PageQuery):
    around: Annotated[str, Meta(description="Centre the page on this player.")] | None = None
    min_matches: Annotated[int, Meta(ge=0)] = 0
    active_days: ActiveDays | None = None
    search: Annotated[str, Meta(max_length=256, description="Only players whose id holds this text.")] | None = None


@route("GET", LADDER + "/leaderboard")
async def get_leaderboard(services: Services, ladder: str, query: BoardQuery) -> Leaderboard:
    """The leaderboard, by page or around a player. Equal ratings share a rank."""
    views, filtered = services.views, query.min_matches or query.active_days is not None
    check_ids([text for text in (query.around, query.search) if text], "a name in the query")

    def passing(found: Rows) -> list[Player]:
        return [
            it
            for it in players_of(found)
            if it.player == query.around
            or (it.matches >= query.min_matches and is_active(it, found.head, query.active_days))
        ]

    if query.search:
        found = await views.look_up(ladder, await views.search(ladder, query.search, PAGE))
        players = sorted(passing(found), key=lambda player: -player.rating)[query.offset :]
    elif query.around:
        centre = next(players_of(await views.look_up(ladder, [query.around])), None)
        if not centre:
            raise no_player(ladder, query.around)
        count = 2 * PAGE if filtered else query.limit
        players = passing(found := await views.board(ladder, -(count // 2), count, query.around))
        index = next(
            (i for i, it in enumerate(players) if it.player == centre.player),
            sum(it.rating > centre.rating for it in players),
        )
        players = players[max(0, min(index - query.limit // 2, len(players) - query.limit)) :]
    elif not filtered:
        players = passing(found := await views.board(ladder, query.offset, query.limit))
    else:
        players, read = passing(found := await views.board(ladder, 0, PAGE // 4)), PAGE // 4
        while len(players) < query.offset + query.limit and read < found.head.ranked:
            if read >= _MOST_FILTERED:
                raise Refusal(
                    f"a filter looks at the top {_MOST_FILTERED:,} only; for more, set the ladder's board rules",
                    "too_large",
                )
            players += passing(found := await views.board(ladder, read, PAGE // 4))
            read += PAGE // 4
        players = players[query.offset :]
    return Leaderboard(players[: query.limit], found.head.ranked)


@route("GET", LADDER + "/spread")
async def get_spread(services: Services, ladder: str) -> Spread:
    """A histogram of the ratings on the leaderboard."""
    best = list(players_of(top := await services.views.board(ladder, 0, 1)))
    worst = list(players_of(await services.views.board(ladder, max(top.head.ranked - 1, 0), 1)))
    if not best:
        return Spread([], [])
    high, low = best[0].rating, min((worst or best)[0].rating, best[0].rating)
    width = next(size for power in range(9) for step in (1, 2, 5) if (size := step * 10**power) * 40 > high - low)
    edges = [float(width * step) for step in range(math.floor(low / width), math.floor(high / width) + 2)]
    above = await services.views.count_from(ladder, [round((edge - top.head.rules.start) * MICRO) for edge in edges])
    return Spread(edges, (-np.diff(above)).clip(0).tolist())


@route("GET", LADDER + "/seasons/{season}")
async def get_season(services: Services, ladder: str, season: str, query: PageQuery) -> SeasonBoard:
    """The final leaderboard of a past season; the first is 1."""
    if not (season.isascii() and season.isdecimal() and len(season) < 10):
        raise Refusal(f"a season is a number from 1, not {season[:40]!r}")
    head = (await services.views.look_up(ladder, [])).head
    rows, total = await services.views.season(ladder, int(season), query.offset, query.limit)
    names = await services.views.reader(ladder).names(rows["number"].tolist())
    standings = [
        Standing(name, head.rules.start + rating / MICRO, rank, matches)
        for name, (_, rank, matches, rating) in zip(names, rows.tolist(), strict=True)
    ]
    return SeasonBoard(int(season), standings, total)
