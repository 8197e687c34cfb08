"""Tables with a row for each match: a winner and a loser, or two sides with scores or a result."""

import re

import numpy as np

from upsilon.files.tables.cells import Cells
from upsilon.files.tables.dates import time_of_day
from upsilon.files.tables.headings import folded
from upsilon.files.tables.results import SCORELINE, is_draw, result_parser
from upsilon.files.tables.sheet import Sheet


def read_pairs(cells: Cells) -> Sheet:
    sides = ["winner", "loser"] if "winner" in cells else ["first", "second"]
    names, players, sizes = cells.players(sides)
    at, scores = _times(cells), _scores(cells, sides)
    shares = _draws(cells) if "winner" in cells else _results(cells, sides, scores)
    sheet = Sheet(
        names=names,
        lines=cells.grid.lines,
        ids=cells.ids(),
        ladders=cells.texts("ladder"),
        kinds=cells.texts("kind"),
        at=at,
        weights=cells.numbers("weight"),
        homes=_homes(cells, sides),
        team_counts=np.broadcast_to(2, cells.count),
        sizes=sizes.ravel(),
        ranks=np.column_stack([shares == 0, shares == 1]).ravel() + np.float32(1),
        scores=scores.ravel(),
        players=players,
        shares=np.broadcast_to(1.0, len(players)),
        left=np.broadcast_to(False, len(players)),
    )
    return sheet.in_date_order(cells.sound())


def _times(cells: Cells) -> np.ndarray:
    if "date" not in cells:
        # With no date beside it, a column of times that holds no dates is of something else, such as durations.
        is_dated = "time" in cells and cells.column("time").str.contains(r"\d[./-]\d+[./-]\d|^\d{9}").any()
        return cells.dates("time" if is_dated else "date")
    at = cells.dates("date")
    if "time" in cells and not np.nansum(at % 86_400):
        at += np.nan_to_num(cells.parsed("time", lambda _: time_of_day, "is not a time of day"))
    return at


def _scores(cells: Cells, sides: list[str]) -> np.ndarray:
    """A row a match. Where the lower score wins they are negated, so that margins keep their meaning."""
    roles = [f"{side}_score" for side in sides]
    if all(role in cells for role in roles):
        scores = np.column_stack([cells.numbers(role) for role in roles])
        for side, role in enumerate(roles):
            cells.fault(np.isnan(scores[:, side]) & ~np.isnan(scores[:, 1 - side]), "", role)
    elif "first" in cells:
        texts, codes = cells.texts("score" if "score" in cells else "result", str.strip)
        lines = [line.groups() if (line := SCORELINE(text)) else ("nan", "nan") for text in texts]
        if "score" not in cells and {*lines} <= {("1", "0"), ("0", "1"), ("0.5", "0.5"), ("nan", "nan")}:
            lines = [("nan", "nan")] * len(lines)  # results as in chess, which tell no margin
        scores = np.array([[float(side.replace(",", ".")) for side in line] for line in lines])[codes]
    else:
        scores = np.full((cells.count, 2), np.nan)
    return -scores if cells.options.lower_wins else scores


def _draws(cells: Cells) -> np.ndarray:
    return np.where(cells.flags("draw") | (cells.parsed("result", lambda _: is_draw, "") == 1), 0.5, 1)


def _results(cells: Cells, sides: list[str], scores: np.ndarray) -> np.ndarray:
    """The first side's share. A result settles level scores, as a shoot-out does, but may not go against them."""
    by_score = (np.sign(scores[:, 0] - scores[:, 1]) + 1) / 2
    shares = by_score
    role = next(role for role in ("result", "first_score", "score") if role in cells)
    if role == "result" or (role == "score" and np.isnan(scores).all()):  # in chess a score is 1, 0.5 or 0
        texts, codes = cells.texts(role, str.strip)
        named = _side_named(cells, role, sides)
        unnamed = [texts[code] for code in np.flatnonzero(np.bincount(codes[named < 0], minlength=1)).tolist()]
        parse, stated = result_parser(unnamed, [cells.heading(side) for side in sides]), np.full(len(texts), np.nan)
        for code, text in enumerate(texts):
            try:
                share = parse(text)
            except ValueError:
                continue
            stated[code] = 1 - share if cells.options.lower_wins and SCORELINE(text) else share
        shares = np.where(named < 0, stated[codes], 1 - named)
        cells.fault(np.isnan(shares) & (codes > 0), "is no result, such as W, D, L, 1-0 or the winner's name", role)
        cells.fault(
            (shares != by_score) & (shares >= 0) & (abs(by_score - 0.5) > 0), "goes against the scores", "result"
        )
        shares = np.where(np.isnan(shares), by_score, shares)
    cells.fault(np.isnan(shares), "is not a score such as 3-1", role)
    return shares


def _side_named(cells: Cells, role: str, sides: list[str]) -> np.ndarray:
    """The side whose name is in this column, or -1."""
    named, first, second = (cells.column(each).str.strip_chars() for each in (role, *sides))
    is_first, is_second = ((named == side).fill_null(False).to_numpy() for side in (first, second))
    return np.where(is_first, 0, np.where(is_second, 1, -1))


def _homes(cells: Cells, sides: list[str]) -> np.ndarray:
    """The first side is at home if its heading says so, or if the table marks the matches on neutral ground."""
    neutral = cells.flags("neutral")
    if "home" in cells:
        homes, (texts, codes) = _side_named(cells, "home", sides), cells.texts("home")
        nowhere = np.array([folded(text) in ("", "neutral", "none") for text in texts])[codes]
        cells.fault((homes < 0) & ~nowhere & ~neutral, "names neither side", "home")
        return np.where(neutral, -1, homes)
    if "winner" in cells:
        return np.full(cells.count, -1)
    hosts = [bool(re.search("home|host", folded(cells.heading(side)))) for side in sides]
    return np.where(neutral, -1, hosts.index(True) if any(hosts) else 0 if "neutral" in cells else -1)
