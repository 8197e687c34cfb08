"""Tables with a row for each player in each match."""

import numpy as np
import polars as pl

from upsilon.files.tables.cells import Cells, runs
from upsilon.files.tables.numbers import place
from upsilon.files.tables.results import result_parser
from upsilon.files.tables.sheet import Sheet


def read_participants(cells: Cells) -> Sheet:
    """The rows of a match share an id, or else a date and a label. They need not be next to each other."""
    names, players, counts = cells.players(["player"])
    ids, ladders, at, labels = cells.ids(), cells.texts("ladder"), cells.dates("date"), cells.texts("match").codes
    if ids is not None:
        cells.fault((ids == "").to_numpy(), "", "id")
        matches = _numbered(ladders.codes, ids)
    else:
        cells.fault(labels == 0 if "match" in cells else np.isnan(at), "", "match" if "match" in cells else "date")
        matches = _numbered(ladders.codes, at, labels)
    sides = cells.texts("team").codes
    teams = _numbered(matches, np.where(sides > 0, sides, -np.arange(cells.count)))

    order = np.lexsort((teams, matches))
    team_starts, match_starts = (np.flatnonzero(np.diff(key[order], prepend=-1)) for key in (teams, matches))
    captains, firsts = order[team_starts], order[match_starts]
    team_counts = np.bincount(matches[captains])
    captain_of = np.empty(len(captains), np.int64)
    captain_of[teams[captains]] = captains

    ranks, scores = _outcomes(cells, matches, teams, captain_of[teams])
    is_home = np.bincount(teams, cells.flags("home"))[teams[captains]] > 0
    cells.fault((np.bincount(matches[captains], is_home) > 1)[matches], "more than one team of this match is at home")
    homes = np.full(len(firsts), -1)
    homes[matches[captains[is_home]]] = (
        np.flatnonzero(is_home) - (np.cumsum(team_counts) - team_counts)[matches[captains[is_home]]]
    )
    weights, shares, left = cells.numbers("weight"), np.nan_to_num(cells.numbers("played"), nan=1), cells.flags("left")
    cells.fault(abs(weights - weights[firsts][matches]) > 0, "differs from that of the match's first row", "weight")
    whole = np.bincount(matches, ~cells.sound()) == 0
    cells.fault((team_counts < 2)[matches], "no other row gives this match an opponent")
    cells.fault(~whole[matches], "left out with its match, another row of which cannot be read")

    counts = counts.ravel()
    sheet = Sheet(
        names=names,
        lines=cells.grid.lines[firsts],
        ids=None if ids is None else ids.gather(firsts),
        ladders=ladders.take(firsts),
        kinds=cells.texts("kind").take(firsts),
        at=at[firsts],
        weights=weights[firsts],
        homes=homes,
        team_counts=team_counts,
        sizes=np.add.reduceat(counts[order], team_starts),
        ranks=ranks[captains],
        scores=scores[captains],
        players=players[runs(counts, order)],
        shares=np.repeat(shares[order], counts[order]),
        left=np.repeat(left[order], counts[order]),
    )
    return sheet.in_date_order(whole & (team_counts > 1))


def _numbered(*keys: np.ndarray | pl.Series) -> np.ndarray:
    """The same number for rows with the same keys, counting from 0 in order of appearance."""
    frame = pl.DataFrame({str(index): key for index, key in enumerate(keys)})
    first = frame.with_row_index().select(pl.col("index").min().over(frame.columns)).to_series().to_numpy()
    return (np.cumsum(first == np.arange(len(first))) - 1)[first]


def _outcomes(cells: Cells, matches: np.ndarray, teams: np.ndarray, captains: np.ndarray) -> tuple[np.ndarray, ...]:
    """By row, the rank and the score of the player's team. `captains` has the team's first row."""
    scores = cells.numbers("score") * (-1 if cells.options.lower_wins else 1)
    is_personal = (abs(scores - scores[captains]) > 0).any()
    role = next(role for role in ("rank", "result", "score") if role in cells)
    if role == "score":
        cells.fault(np.isnan(scores), "", role)
    scores = np.bincount(teams, scores)[teams] if is_personal else scores[captains]
    if role == "score":
        places = -scores
    else:
        if role == "rank" or _holds_places(cells):
            places = cells.parsed(role, lambda _: place, "is not a place")
        else:
            places = -cells.parsed(role, result_parser, "is no result, such as W, D or L")
        cells.fault(np.isnan(places), "", role)
        advice = "differs from a team-mate's; if each plays alone, give --column team="
        cells.fault(abs(places - places[captains]) > 0, advice, role)
    frame = pl.DataFrame({"match": matches, "place": places})
    ranks = frame.select(pl.col("place").rank("dense").over("match")).to_series().to_numpy().astype(float)
    return ranks, np.where(np.isnan(np.bincount(matches, scores))[matches], np.nan, scores)


def _holds_places(cells: Cells) -> bool:
    """Whether the results count 1, 2, 3. With a 0 among them they could be points."""
    texts = cells.texts("result", str.strip).texts
    return "0" not in texts and bool({"2", "2nd", "3", "3rd"} & {*texts})
