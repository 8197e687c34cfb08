"""Who would give a player the closest match."""

from collections.abc import Sequence

from upsilon.errors import Refusal
from upsilon.ladder.outlook import Outlook
from upsilon.matchmaking.requests import Opponent, Opponents


def opponents(
    outlook: Outlook, player: str, candidates: Sequence[str], low: float = 0.0, high: float = 1.0, limit: int = 10
) -> Opponents:
    """The candidates whom `player` beats with a chance from `low` to `high`. Equally close ones keep their order."""
    if not 0 <= low <= high <= 1:
        raise Refusal(f"the range of win chance must run upwards within 0 to 1, not from {low:g} to {high:g}")
    if limit < 0:
        raise Refusal(f"the limit may not be negative: {limit}")
    others = [name for name in dict.fromkeys(candidates) if name != player]
    forecasts = outlook.forecasts([((player,), (name,)) for name in others])
    fitting = [pair for pair in zip(others, forecasts, strict=True) if low <= pair[1].win[0] <= high]
    fitting.sort(key=lambda pair: pair[1].imbalance)
    ratings = outlook.ratings()
    closest = [
        Opponent(name, float(ratings[outlook.index[name]]), forecast.win[0], forecast.draw, forecast.expected[0])
        for name, forecast in fitting[:limit]
    ]
    return Opponents(player, closest, outlook.newcomers())
