"""Who won, from a cell such as W, 0.5, 1-0, H, white, or a name."""

import re
from collections.abc import Sequence

from upsilon.files.tables.cells import Parser
from upsilon.files.tables.headings import folded

SCORELINE = re.compile(r"(\d{1,9}(?:[.,]5)?)\s*[-–—:]\s*(\d{1,9}(?:[.,]5)?)").fullmatch
DRAWS = ("d", "t", "x", "draw", "drawn", "drew", "tie", "tied", "remis", "12", "1212")  # the last two from ½ and ½-½

_WORDS = dict.fromkeys(["w", "win", "wins", "won", "winner", "victory", "true", "yes", "y"], 1.0)
_WORDS |= dict.fromkeys(["l", "loss", "lose", "lost", "loser", "defeat", "false", "no", "n"], 0.0)


def is_draw(text: str) -> bool:
    return folded(text) in DRAWS and not re.fullmatch(r"[\d\s:–—.,-]+", text)


def result_parser(texts: Sequence[str], headings: Sequence[str] = ()) -> Parser:
    """To the first side's share: 1, 0.5 or 0. `headings` are those of the two sides, which a result may name."""
    numbers = {_number(text) for text in texts}
    if -1 in numbers:
        codes = {1: 1, 0: 0.5, -1: 0}
    elif 2 in numbers:  # the side that won. Beside a 0 it may as well be points, so neither is guessed
        codes = {} if 0 in numbers else {1: 1, 2: 0}
    else:
        codes = {1: 1, 0.5: 0.5, 0: 0}  # type: ignore[dict-item]
    words = _WORDS | _side_words([folded(heading) for heading in headings])

    def parse(text: str) -> float:
        if (number := _number(text)) in codes:
            return codes[number]  # type: ignore[index]
        if line := SCORELINE(text):
            first, second = (float(side.replace(",", ".")) for side in line.groups())
            return (first > second) + (first == second) / 2
        if is_draw(text):
            return 0.5
        if number is not None or (word := re.sub(r"(?<=.)(wins?|won)$", "", folded(text))) not in words:
            raise ValueError
        return words[word]

    return parse


def _number(text: str) -> float | None:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return None


def _side_words(headings: list[str]) -> dict[str, float]:
    """For home_team: home_team, home and h. For player_a: player_a and a."""
    first, second = (
        {heading, stem, stem[-1:] if re.fullmatch(r".*(player|team|side|model)[ab]|[pt][ab]", stem) else stem[:1]}
        for heading in headings or ["", ""]
        for stem in [re.sub(r"(?<=.)(team|player)?(name|id)?$", "", heading)]
    )
    return dict.fromkeys(first - second, 1.0) | dict.fromkeys(second - first, 0.0)
