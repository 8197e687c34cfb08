"""Which column plays which role."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from upsilon.errors import Refusal

Roles = dict[str, list[int]]  # the columns of each role; only a side may have several
Usual = Mapping[str, str]  # for each role, patterns for its headings, the likeliest first

_WHO = "(team|player|side|fighter|competitor|club|user|model|name|p|t)"
_NAME = "(team|player)?(name)?"
_POINTS = "(scores?|goals|points|pts|runs|sets|games)"
_MEMBER = "(player|p)?[1-9](name)?"
_WINNER, _LOSER = "(winners?|winning|victor)", "(losers?|losing)"


def _sides(mark: str, ground: str, colour: str, lone: str) -> str:
    named = f"({ground}|{colour}|{_WHO}{mark})"
    return f"{named}{_NAME} {_WHO}({ground}|{colour}) {named}(team|player)?id {named}{_MEMBER} {lone}"


def _scores(mark: str, ground: str, colour: str, short: str) -> str:
    side = f"({ground}|{colour}|{_WHO}?{mark})"
    return f"{side}(team)?{_POINTS} {_POINTS}(team)?{side} {short}"


_FIRST, _SECOND = ("[1a]", "home|host", "white|red|first"), ("[2b]", "away|visitor|visiting|guest", "black|blue|second")
_ANY_MATCH = {
    "id": "(match|game|race|fixture)id id uuid",
    "ladder": "ladder",
    "date": "date at datetime timestamp (match|game|race|event|tourney|start|utc)date(time)? dateplayed dateutc "
    "(played|started|created|finished|ended)(at|on) when datum fecha",
    "kind": "kind matchtype surface",
    "weight": "weight",
}
_RESULT = "result result1 outcome ftr"
_A_MATCH_A_ROW = {**_ANY_MATCH, "time": "time (start|utc)time kickoff", "neutral": "(is)?neutral(site|venue|ground)?"}
TWO_SIDES = {
    **_A_MATCH_A_ROW,
    "first": _sides(*_FIRST, "player team name"),
    "second": _sides(*_SECOND, "opponent(name)?"),
    "first_score": _scores(*_FIRST, f"fthg hg {_POINTS}for"),
    "second_score": _scores(*_SECOND, f"ftag ag {_POINTS}against opponent{_POINTS}"),
    "result": f"{_RESULT} {_WINNER}{_NAME} winnerid win won",
    "score": "score finalscore ft",
    "home": "home",
}
WINNER_AND_LOSER = {
    **_A_MATCH_A_ROW,
    "winner": f"{_WINNER}{_NAME} {_WINNER}{_MEMBER} {_WINNER}id wteam(id)?",
    "loser": f"{_LOSER}{_NAME} {_LOSER}{_MEMBER} {_LOSER}id lteam(id)?",
    "winner_score": f"({_WINNER}|w){_POINTS} {_POINTS}({_WINNER}|w)",
    "loser_score": f"({_LOSER}|l){_POINTS} {_POINTS}({_LOSER}|l)",
    "draw": "(is)?(draw|drawn|tie|tied)",
    "result": _RESULT,
    "home": f"home{_NAME}",
}
_PERSON = "(player|participant|competitor|driver|athlete|user)"
PARTICIPANTS = {
    **_ANY_MATCH,
    "match": "(match|game|race|heat)(no|num|number|name)? (event|contest|round)(id|no|num|number|name)?",
    "player": f"{_PERSON}(name)? name {_PERSON}id team(name)?",
    "team": "team(name|id|no|number)? side",
    "rank": "place position placement placing finish pos rank",
    "result": "result outcome (is)?(win|won|winner)",
    "score": "score points pts goals",
    "home": "(is)?home",
    "played": "played share",
    "left": "left quit leaver",
}
RATINGS = {
    "player": f"{_PERSON}(name)? name {_PERSON}id team(name)? id",
    "rating": "rating elo (elo|current)rating mmr skill points score",
    "matches": "(matches|games)(played)? played (match|game)count",
    "last_played": "last(played|match|game|seen|active)(at|on|date)?",
}
_SIDES = ("first", "second", "winner", "loser")
_MATCH_ROLES = [*dict.fromkeys([*TWO_SIDES, *WINNER_AND_LOSER, *PARTICIPANTS])]


def folded(text: str) -> str:
    """Letters and digits alone, in one case."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def match_roles(headings: Sequence[str], given: Mapping[str, str]) -> Roles | None:
    """None unless the headings are those of a table of matches."""
    _check_roles(given, _MATCH_ROLES)
    roles = _assign(headings, TWO_SIDES, given)
    has_result = {"result", "score"} & roles.keys() or {"first_score", "second_score"} <= roles.keys()
    has_sides = {"first", "second"} <= roles.keys()
    if has_sides and has_result:
        third = [heading for heading in headings if re.fullmatch(f"{_WHO}3(name)?", folded(heading))]
        if third and "first" not in given:
            raise Refusal(f"there is a column {third[0]!r}; say who is on which side, as in --column 'first=A+B'")
        return roles
    if {"winner", "loser"} <= (roles := _assign(headings, WINNER_AND_LOSER, given)).keys():
        return roles
    roles = _assign(headings, PARTICIPANTS, given)
    if "match" in roles and "id" in roles and "id" not in given and folded(headings[roles["id"][0]]) == "id":
        del roles["id"]  # it numbers the rows
    is_grouped = {"id", "match"} & roles.keys() or ("date" in roles and not has_sides)
    if "player" in roles and {"rank", "result", "score"} & roles.keys() and is_grouped:
        return roles
    return None


def rating_roles(headings: Sequence[str], given: Mapping[str, str]) -> Roles | None:
    _check_roles(given, list(RATINGS))
    roles = _assign(headings, RATINGS, given)
    return roles if {"player", "rating"} <= roles.keys() else None


def _check_roles(given: Mapping[str, str], known: list[str]) -> None:
    if unknown := given.keys() - known:
        raise Refusal(f"a column cannot have the role {min(unknown)!r}; the roles are {', '.join(known)}")


def _assign(headings: Sequence[str], usual: Usual, given: Mapping[str, str]) -> Roles:
    """Empty if what the user has named does not fit."""
    keys = [folded(heading) for heading in headings]
    roles: Roles = {}
    for role, heading in given.items():
        if heading:
            wanted = [heading] if folded(heading) in keys or role not in _SIDES else heading.split("+")
            if role not in usual or not {*map(folded, wanted)} <= {*keys}:
                return {}
            roles[role] = [keys.index(folded(part)) for part in wanted]
    for role in [role for role in usual if role not in given]:
        taken = {column for columns in roles.values() for column in columns}
        for pattern in usual[role].split():
            if found := [i for i, key in enumerate(keys) if i not in taken and re.fullmatch(pattern, key)]:
                roles[role] = found if pattern.endswith(_MEMBER) else found[:1]
                break
    return roles
