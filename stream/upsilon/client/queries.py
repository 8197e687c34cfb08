"""The questions that a client can ask."""

from collections.abc import AsyncIterator, Iterable, Sequence
from typing import Any

from upsilon import answers
from upsilon.analysis.tournaments.requests import TournamentOdds, TournamentRequest
from upsilon.client.transport import Transport, path_of
from upsilon.events import Id
from upsilon.matchmaking import requests

When = str | float | None  # RFC 3339, or epoch seconds or milliseconds


def _given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


class Queries:
    _http: Transport

    async def status(self) -> answers.Status:
        return await self._http.ask(answers.Status, "/status")

    async def ladders(self) -> list[answers.LadderInfo]:
        return (await self._http.ask(answers.Ladders, "/ladders")).ladders

    async def ladder(self, ladder: str) -> answers.LadderInfo:
        return await self._http.ask(answers.LadderInfo, path_of("ladders", ladder))

    async def templates(self) -> list[answers.LadderTemplate]:
        return (await self._http.ask(answers.Templates, "/templates")).templates

    async def player(self, ladder: str, player: Id) -> answers.Player:
        return await self._http.ask(answers.Player, path_of("ladders", ladder, "players", player))

    async def players(self, ladder: str, players: Iterable[Id]) -> answers.Players:
        return await self._http.ask(answers.Players, path_of("ladders", ladder, "players"), {"players": list(players)})

    async def everyone(self, ladder: str) -> AsyncIterator[answers.Player]:
        """Each player with a rating of their own, on the leaderboard or not, in no order."""
        cursor: str | None = "0"
        seen = set[str]()
        while cursor:
            page = await self._http.ask(answers.PlayerPage, path_of("ladders", ladder, "ratings"), cursor=cursor)
            for player in page.players:
                if player.player not in seen:
                    seen.add(player.player)
                    yield player
            cursor = page.next

    async def leaderboard(
        self,
        ladder: str,
        limit: int = 50,
        offset: int = 0,
        *,
        around: Id | None = None,
        min_matches: int = 0,
        active_days: float | None = None,
        search: str | None = None,
    ) -> answers.Leaderboard:
        query = _given(around=around, min_matches=min_matches, active_days=active_days, search=search)
        path = path_of("ladders", ladder, "leaderboard")
        return await self._http.ask(answers.Leaderboard, path, limit=limit, offset=offset, **query)

    async def spread(self, ladder: str) -> answers.Spread:
        return await self._http.ask(answers.Spread, path_of("ladders", ladder, "spread"))

    async def season(self, ladder: str, season: int, limit: int = 50, offset: int = 0) -> answers.SeasonBoard:
        path = path_of("ladders", ladder, "seasons", season)
        return await self._http.ask(answers.SeasonBoard, path, limit=limit, offset=offset)

    async def history(self, ladder: str, player: Id, limit: int = 50, before: int | None = None) -> answers.History:
        path = path_of("ladders", ladder, "players", player, "history")
        return await self._http.ask(answers.History, path, limit=limit, before=before)

    async def match(self, ladder: str, match: Id) -> answers.RatedMatch:
        return await self._http.ask(answers.RatedMatch, path_of("ladders", ladder, "matches", match))

    async def match_page(self, ladder: str, after: int = 0) -> answers.MatchPage:
        return await self._http.ask(answers.MatchPage, path_of("ladders", ladder, "matches"), after=after)

    async def matches(self, ladder: str) -> AsyncIterator[dict[str, Any]]:
        """Every match event that counts, as corrected and oldest first."""
        after: int | None = 0
        while after is not None:
            page = await self.match_page(ladder, after)
            for match in page.matches:
                yield match
            after = page.next

    async def changes(self, ladder: str, after: int | None = 0) -> AsyncIterator[answers.Change]:
        """Every change past a position, oldest first."""
        while after is not None:
            page = await self._http.ask(answers.LedgerPage, path_of("ladders", ladder, "changes"), after=after)
            for change in page.changes:
                yield change
            after = page.next

    async def calibration(self, ladder: str) -> answers.Calibrations:
        return await self._http.ask(answers.Calibrations, path_of("ladders", ladder, "calibration"))

    async def audit(self, ladder: str) -> answers.Audit:
        return await self._http.ask(answers.Audit, path_of("ladders", ladder, "audit"), None, 600)

    async def actions(self, ladder: str) -> list[answers.Outcome]:
        return (await self._http.ask(answers.Actions, path_of("ladders", ladder, "actions"))).actions

    async def action(self, ladder: str, action: Id) -> answers.Outcome:
        return await self._http.ask(answers.Outcome, path_of("ladders", ladder, "actions", action))

    async def keys(self) -> answers.AdminKeys:
        return await self._http.ask(answers.AdminKeys, "/keys", None, 600)

    async def dead_letters(self, ladder: str | None = None, limit: int = 50) -> list[answers.DeadLetter]:
        return (await self._http.ask(answers.DeadLetters, "/dead-letters", ladder=ladder, limit=limit)).dead_letters

    async def predict(
        self,
        ladder: str,
        teams: Sequence[Sequence[Id]],
        *,
        home: int | None = None,
        kind: str | None = None,
        at: When = None,
    ) -> requests.Prediction:
        body = _given(teams=teams, home=home, kind=kind, at=at)
        return await self._http.ask(requests.Prediction, path_of("ladders", ladder, "predict"), body)

    async def opponents(
        self,
        ladder: str,
        player: Id,
        limit: int = 10,
        *,
        min_win: float = 0,
        max_win: float = 1,
        active_days: float | None = None,
        exclude: Sequence[Id] = (),
    ) -> requests.Opponents:
        query = _given(min_win=min_win, max_win=max_win, active_days=active_days, exclude=exclude)
        path = path_of("ladders", ladder, "players", player, "opponents")
        return await self._http.ask(requests.Opponents, path, limit=limit, **query)

    async def balance(
        self,
        ladder: str,
        parties: Sequence[Sequence[Id]],
        teams: int = 2,
        *,
        apart: Sequence[Sequence[Id]] = (),
        kind: str | None = None,
        at: When = None,
    ) -> requests.Balance:
        body = _given(parties=parties, teams=teams, apart=apart, kind=kind, at=at)
        return await self._http.ask(requests.Balance, path_of("ladders", ladder, "balance"), body)

    async def pairings(
        self,
        ladder: str,
        tickets: Sequence[requests.Ticket | dict[str, Any]],
        team_size: int = 1,
        teams: int = 2,
        *,
        tolerance: float | None = None,
        widening: float | None = None,
        kind: str | None = None,
        at: When = None,
    ) -> requests.Pairings:
        body = _given(tickets=tickets, team_size=team_size, teams=teams, tolerance=tolerance, widening=widening)
        body |= _given(kind=kind, at=at)
        return await self._http.ask(requests.Pairings, path_of("ladders", ladder, "pairings"), body)

    async def tournament(self, ladder: str, request: TournamentRequest) -> TournamentOdds:
        return await self._http.ask(TournamentOdds, path_of("ladders", ladder, "tournament"), request)
