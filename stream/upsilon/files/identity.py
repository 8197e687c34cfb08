"""Ids for matches that have none, such that a file sent twice, or a longer export of it, counts nothing twice."""

from hashlib import blake2b

from upsilon.errors import Refusal
from upsilon.events import Match, epoch_seconds
from upsilon.files.options import ReadOptions


class Identities:
    """An id is a hash of the time, the sides, and how often they have met at that time.

    It leaves out the result and the order of listing, so an edited score keeps its id. Ladders remember these ids:
    a change to the recipe would have them count old files again.
    """

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._meetings: dict[str, int] = {}

    def next_for(self, match: Match) -> str:
        if isinstance(match.at, float) or match.at:
            when = f"at {round(epoch_seconds(match.at) * 1000)}"
        elif self._options.source or not self._options.need_source:
            when = f"in {self._options.source or ''}"
        else:
            raise Refusal(
                "the match has neither id nor date, so a second copy could not be told from a second match; "
                "name the file's source with --source"
            )
        sides = sorted(["\t".join(sorted(map(str, team))) for team in match.teams])
        meeting = blake2b("\n".join([when, *sides]).encode(errors="replace"), digest_size=10).hexdigest()
        key = meeting + match.ladder
        self._meetings[key] = occurrence = self._meetings.get(key, 0) + 1
        return f"{meeting}-{occurrence}"
