"""Who will win."""

from upsilon.ladder.outlook import Outlook
from upsilon.matchmaking.requests import Prediction, PredictRequest


def predict(outlook: Outlook, request: PredictRequest) -> Prediction:
    forecast = outlook.forecast([list(map(str, team)) for team in request.teams], request.home)
    return Prediction(forecast.win, forecast.draw, forecast.expected, outlook.newcomers())
