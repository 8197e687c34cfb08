"""Who will win."""

from collections.abc import Sequence

from upsilon.ladder.outlook import Outlook
from upsilon.matchmaking.requests import Prediction, PredictRequest


def predict(outlook: Outlook, request: PredictRequest) -> Prediction:
    return predict_each(outlook, [request])[0]


def predict_each(outlook: Outlook, requests: Sequence[PredictRequest]) -> list[Prediction]:
    """The requests must agree in `home` and in their number of teams."""
    lineups = [[list(map(str, team)) for team in request.teams] for request in requests]
    newcomers = set(outlook.newcomers())
    return [
        Prediction(it.win, it.draw, it.expected, _among(newcomers, teams) if newcomers else [])
        for it, teams in zip(outlook.forecasts(lineups, requests[0].home), lineups, strict=True)
    ]


def _among(newcomers: set[str], teams: list[list[str]]) -> list[str]:
    return list(dict.fromkeys([name for team in teams for name in team if name in newcomers]))
