"""Ratings from another system, or from our own export."""

from datetime import UTC, datetime, timedelta
from math import isclose, isnan

import msgspec

from upsilon.actions import ImportedRating
from upsilon.errors import Refusal
from upsilon.events import check_ids
from upsilon.files.chunks import summary_of
from upsilon.files.options import ReadOptions
from upsilon.files.sources import Source, Tabular, open_source
from upsilon.files.tables.headings import rating_roles

_TOTALS = {"total", "totals", "grand total", "sum"}


def read_ratings(source: Source, options: ReadOptions | None = None) -> list[ImportedRating]:
    """Raises Refusal, naming lines and causes, unless every row can be read."""
    from upsilon.files.tables.cells import Cells

    options = options or ReadOptions()
    opened = open_source(source, options, lambda headings: rating_roles(headings, options.columns))
    if not isinstance(opened, Tabular):
        raise Refusal("the file holds no ratings: it needs a player and a rating in each row")
    cells = Cells(opened.grid, options, opened.is_typed)
    players, ratings = cells.texts("player"), cells.numbers("rating")
    cells.fault(players.codes == 0, "", "player")
    cells.fault(ratings != ratings, "", "rating")
    columns = zip(players.codes, ratings, cells.numbers("matches"), cells.dates("last_played"), strict=True)
    read: dict[int, tuple[int, ImportedRating]] = {}
    for row, (code, rating, matches, at) in enumerate(columns):
        if row in cells.faults:
            continue
        fields = {
            "player": players.texts[code],
            "rating": float(rating),
            "matches": None if isnan(matches) else int(matches) if matches.is_integer() else float(matches),
            "last_played": None if isnan(at) else datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=at),
        }
        try:
            check_ids([players.texts[code]], "the player's id")
            if code in read:
                raise Refusal(f"player {players.texts[code]!r} is on line {opened.grid.lines[read[code][0]]} too")
            read[code] = row, msgspec.convert(fields, ImportedRating)
        except (Refusal, msgspec.ValidationError) as error:
            cells.faults[row] = str(error)
    for row, it in read.values():
        if str(it.player).casefold().rstrip(":") in _TOTALS and isclose(2 * it.rating, ratings.sum(), rel_tol=1e-3):
            cells.faults[row] = f"{it.player!r} is the sum of the other rows, not a player"
    if problems := cells.problems():
        raise Refusal(summary_of(problems))
    if not read:
        raise Refusal("the file holds no ratings")
    return [rating for _, rating in read.values()]
