"""Ledger entries in users' terms: changes that explain themselves, and matches as they were sent."""

import math
from typing import Any

import numpy as np

from upsilon.answers import Change, RatedMatch, Seat, Side
from upsilon.ladder.amendments import Amendment, Corrected, Voided
from upsilon.ladder.entry import CHANCE, NamedEntry
from upsilon.models.common.change import CAUSES
from upsilon.models.common.table import MICRO, starts

_OPPONENTS_NAMED = 10
_STATUS = {Voided: "void", Corrected: "corrected"}
_BY_POLICY = {
    "fixed": "a fixed rating",
    "leaver": "the leaver policy",
    "provisional": "being provisional",
    "floor": "the floor",
}
_BY_CAUSE = {
    "void": "A match was voided, and all after it were rated again",
    "correct": "A match was corrected, and all after it were rated again",
    "refund": "A cheater's matches were voided, and all after them were rated again",
    "merge": "Two players were merged, and their matches rated again",
    "adjust": "An operator adjusted this player",
    "import": "The rating was imported",
    "season": "A new season began",
    "decay": "The rating decayed while the player was idle",
    "configure": "Another model became the published one",
    "rebuild": "The ladder was rated again from the topic",
    "rename": "The player was renamed",
    "erase": "The player was erased",
}


def _or_none(value: float) -> float | None:
    return None if math.isnan(value) else value


class Explained:
    """One entry. Seats and matches are known by their index in it."""

    def __init__(self, named: NamedEntry, start: float) -> None:
        self.entry, self._names = named
        self._table, self._changes = self.entry.table(), self.entry.change_rows()
        self._before = start + self._changes["before"] / MICRO
        self._after = start + (self._changes["before"] + self._changes["change"]) / MICRO
        self._chances = np.frombuffer(self.entry.chances, CHANCE)
        self._first_team, self._first_seat = starts(self._table.matches["teams"]), starts(self._table.teams["size"])
        self.ids = self.entry.match_ids()
        self.positions: list[int] = (self.entry.position + self._first_seat[self._first_team[:-1]]).tolist()

    def match_of(self, seat: int) -> int:
        return int(np.searchsorted(self.positions, self.entry.position + seat, "right")) - 1

    def seats_of(self, match: int) -> range:
        return range(*self._first_seat[self._first_team[match : match + 2]].tolist())

    def change(self, seat: int, amendments: dict[int, Amendment]) -> Change:
        entry, (_, moved, policy, _, why) = self.entry, self._changes[seat].item()
        before, after = float(self._before[seat]), float(self._after[seat])
        change = Change(
            self._names[seat], entry.position + seat, entry.cause, before, after, moved / MICRO, entry.at, ""
        )
        if not self.ids:
            change.action, change.why = entry.ids or None, f"{_BY_CAUSE[entry.cause]}: {change.change:+.1f}."
            return change
        match, team = self.match_of(seat), int(np.searchsorted(self._first_seat, seat, "right")) - 1
        ranks = self._table.teams["rank"][slice(*self._first_team[match : match + 2])]
        rank, seats = int(self._table.teams["rank"][team]), self.seats_of(match)
        others = [*range(seats.start, self._first_seat[team]), *range(self._first_seat[team + 1], seats.stop)]
        change.match, change.at = self.ids[match], _or_none(float(self._table.matches["at"][match]))
        change.status = _STATUS.get(type(amendments.get(self.positions[match])), "rated")  # type: ignore[arg-type]
        change.score = (int((ranks > rank).sum()) + (int((ranks == rank).sum()) - 1) / 2) / (len(ranks) - 1)
        change.result = (
            {1.0: "win", 0.5: "draw", 0.0: "loss"}[change.score] if len(ranks) == 2 else f"place {rank} of {len(ranks)}"
        )
        change.expected, change.opponents_rating = (
            float(self._chances["expected"][team]),
            float(self._before[others].mean()),
        )
        change.opponents = [self._names[other] for other in others[:_OPPONENTS_NAMED]]
        change.policy, change.policies = policy / MICRO, [cause for bit, cause in enumerate(CAUSES) if why >> bit & 1]
        change.why = _match_sentence(change, len(others))
        return change

    def match(self, index: int, amendment: Amendment | None = None) -> RatedMatch:
        """An entry that holds a correction has no changes, and its ratings and chances come out as None."""
        count, _, home, kind, at, weight = self._table.matches[index].item()
        first, rated = int(self._first_team[index]), len(self._changes) > 0
        sides: dict[int, Side] = {}
        for team, (size, rank, listed, score) in enumerate(self._table.teams[first : first + count].tolist(), first):
            seats = []
            for seat in range(self._first_seat[team], self._first_seat[team] + size):
                _, left, share, _ = self._table.seats[seat].item()
                before, after = (float(self._before[seat]), float(self._after[seat])) if rated else (None, None)
                seats.append(Seat(self._names[seat], before, after, share, bool(left)))
            sides[listed] = Side(seats, rank, _or_none(score), *(self._chances[team].item() if rated else (None, None)))
        listed_home = None if home < 0 else int(self._table.teams["listed"][first + home])
        teams = [sides[listed] for listed in range(count)]
        match = RatedMatch(
            self.ids[index], self.positions[index], _or_none(at), teams, listed_home, self.entry.kinds.get(kind), weight
        )
        if isinstance(amendment, Voided | Corrected):
            match.status, match.amended_by = _STATUS[type(amendment)], amendment.action
        return match


def _match_sentence(change: Change, opponents: int) -> str:
    did = {"win": "Beat", "draw": "Drew with", "loss": "Lost to"}.get(
        change.result or "", f"Took {change.result} against"
    )
    whom = (
        f"{change.opponents[0] or 'an erased player'}, rated"
        if opponents == 1
        else f"{opponents} players, rated on average"
    )
    sentence = (
        f"{did} {whom} {change.opponents_rating:.0f}. At {change.before:.0f} the expected score"
        f" was {change.expected:.0%} and the score {change.score:.0%}: {change.change:+.1f}"
    )
    policies = " and ".join(_BY_POLICY[policy] for policy in change.policies)
    return f"{sentence}, of which {change.policy:+.1f} for {policies}." if policies else f"{sentence}."


def as_event(match: RatedMatch, ladder: str) -> dict[str, Any] | None:
    """The match as it could be sent again; None if one of its players has been erased."""
    seats = [seat for side in match.teams for seat in side.players]
    if any(seat.player is None for seat in seats):
        return None
    at = None if match.at is None else f"{np.datetime64(round(match.at * 1000), 'ms')}Z".replace(".000Z", "Z")
    event: dict[str, Any] = {"id": match.id, "ladder": ladder, "at": at}
    event["teams"] = [[seat.player for seat in side.players] for side in match.teams]
    event["ranks"] = [side.rank for side in match.teams]
    optional = {
        "scores": None if match.teams[0].score is None else [side.score for side in match.teams],
        "home": match.home,
        "kind": match.kind,
        "weight": None if match.weight == 1 else match.weight,
        "played": {seat.player: seat.played for seat in seats if seat.played != 1} or None,
        "left": [seat.player for seat in seats if seat.left] or None,
    }
    return event | {name: value for name, value in optional.items() if value is not None}
