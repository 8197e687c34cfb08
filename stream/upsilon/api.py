"""The offline commands as functions.

`matches` is a path, a pandas or polars frame, or dicts: match events, or the rows of a table. Other keywords are the
fields of `upsilon.files.ReadOptions`. A row that cannot be read raises Refusal, or with `skip_bad_rows` is a warning.
"""

import warnings
from collections.abc import Sequence
from typing import Any

import msgspec

from upsilon.analysis import backtest as scoring
from upsilon.analysis.history import History
from upsilon.analysis.ratings import Standing, standings
from upsilon.errors import Refusal
from upsilon.files import ReadOptions
from upsilon.files.chunks import summary_of
from upsilon.files.sources import Source
from upsilon.models import MODEL_NAMES
from upsilon.offline import read_history


def rate(matches: Source, model: str = "elo", *, skip_bad_rows: bool = False, **reading: Any) -> list[Standing]:
    """A dict for each player, best first, as from `upsilon rate --json`."""
    return standings(_history(matches, model, skip_bad_rows, reading), model)


def backtest(
    matches: Source,
    models: str | Sequence[str] = MODEL_NAMES,
    *,
    scored: float = scoring.SCORED_SHARE,
    skip_bad_rows: bool = False,
    **reading: Any,
) -> list[dict[str, Any]]:
    """A dict of scores for each model, best first, as from `upsilon backtest --json`."""
    models = [models] if isinstance(models, str) else list(models)
    history = _history(matches, next(iter(models), None), skip_bad_rows, reading)
    return msgspec.to_builtins(scoring.backtest(history, models, scored))


def tune(
    matches: Source,
    model: str = "elo",
    *,
    scored: float = scoring.SCORED_SHARE,
    trials: int = 200,
    skip_bad_rows: bool = False,
    **reading: Any,
) -> dict[str, Any]:
    """The tuned `model` and its `parameters`, with the scores `before` and `after`, as from `upsilon tune --json`."""
    from upsilon.analysis import tune as search  # SciPy is slow to load

    return msgspec.to_builtins(search.tune(_history(matches, model, skip_bad_rows, reading), model, scored, trials))


def _history(matches: Source, model: str | None, skip_bad_rows: bool, reading: dict[str, Any]) -> History:
    history, problems = read_history(matches, ReadOptions(**reading), model)
    if problems and not skip_bad_rows:
        raise Refusal(f"{summary_of(problems)}. Mend them, or pass skip_bad_rows=True")
    if problems:
        warnings.warn(summary_of(problems), stacklevel=3)
    if not len(history):
        raise Refusal("there are no matches")
    return history
