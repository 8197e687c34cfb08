"""Text in a cell: kept from running as a formula when written, and the same text again when read."""

import re
import unicodedata

_RISKY = re.compile(r"'*[=+\-@＝＋－＠\s]").match


def guarded(text: str) -> str:
    """With an apostrophe before it, if a spreadsheet would run it or `unguarded` would tidy it."""
    return "'" + text if _needs_guard(text) else text


def unguarded(cell: str) -> str:
    """A guarded cell's exact text. Any other loses its outer spaces, and gets plain spaces and composed accents."""
    return cell[1:] if cell.startswith("'") and _needs_guard(cell[1:]) else _tidy(cell)


def _needs_guard(text: str) -> bool:
    return bool(_RISKY(text)) or _tidy(text) != text


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip().replace("\xa0", " "))
