"""Numbers, places and yes-or-no cells. Each parser raises ValueError for what it cannot read."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence

from upsilon.files.tables.dates import Doubt
from upsilon.files.tables.headings import folded

LAST_PLACE = 10**9

_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}").fullmatch
_WITH_MARK = {
    mark: re.compile(rf"[+-]?(\d*|\d{{1,3}}([{group}\s'’]\d{{3}})+)([{mark}]\d*)?([eE][+-]?\d+)?").fullmatch
    for mark, group in (".,", ",.")
}
_FLAGS = dict.fromkeys(["1", "1.0", "true", "t", "yes", "y", "x"], 1.0)
_FLAGS |= dict.fromkeys(["0", "0.0", "false", "f", "no", "n"], 0.0)


def number_parser(texts: Sequence[str], decimal: str | None, separator: str) -> Callable[[str], float]:
    """The column as a whole says whether 1,234 is about one or about a thousand."""
    if decimal is None:
        marked = [text for text in texts if "." in text or "," in text]
        marks = {mark for text in marked if not _EITHER_WAY(text) for mark in ".," if _WITH_MARK[mark](text)}
        doubtful = [text for text in marked if _EITHER_WAY(text) and ("," in text or separator == ";")]
        if doubtful and len(marks) != 1:
            raise Doubt(doubtful[0], "could hold a decimal mark or a thousands mark; give --decimal . or --decimal ,")
        decimal = "," if marks == {","} else "."
    fits, plain = _WITH_MARK[decimal], str.maketrans({**dict.fromkeys(".,'’ "), decimal: "."})

    def parse(text: str) -> float:
        if not text.isascii():
            text = re.sub(r"^(\d*)½$", rf"\g<1>{decimal}5", text)
            text = unicodedata.normalize("NFKC", text).replace("−", "-")
        if text.endswith("%"):
            return parse(text.rstrip("% ")) / 100
        if not fits(text) or not math.isfinite(number := float(text.translate(plain))):
            raise ValueError
        return number

    return parse


def place(text: str) -> float:
    """As in 3, 3rd, T3 or =3. Those who did not finish share the last place."""
    if folded(text) in ("dnf", "dsq", "dq", "ret", "retired", "nc"):
        return LAST_PLACE
    if not (found := re.fullmatch(r"[t=#]?-?(?<!^-)(\d{1,9})(st|nd|rd|th|[.,]0*)?[=t]?", text.lower())):
        raise ValueError
    return int(found[1])


def flag(text: str) -> float:
    if text.lower() not in _FLAGS:
        raise ValueError
    return _FLAGS[text.lower()]
