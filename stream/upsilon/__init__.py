"""Upsilon: ratings, forecasts and fair matches from a stream of results."""

TYPE_CHECKING = False  # type checkers know the name, and importing `typing` would slow every command
if TYPE_CHECKING:
    from upsilon.api import backtest, rate, tune

__all__ = ["backtest", "rate", "tune"]


def __getattr__(name: str) -> object:
    """The functions are imported when first named, because they load Numba."""
    if name not in __all__:
        raise AttributeError(f"module 'upsilon' has no attribute {name!r}")
    from upsilon import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
