"""From stored rows to a matchmaker's answers."""

from collections.abc import Callable
from typing import Any, NamedTuple

from upsilon.encoding import dumps
from upsilon.errors import Refusal
from upsilon.ladder.ladder import Ladder
from upsilon.ladder.outlook import Outlook
from upsilon.matchmaking.predict import predict_each
from upsilon.matchmaking.requests import Prediction, PredictRequest
from upsilon.pipeline.warming import warm
from upsilon.questions import Question
from upsilon.sharing import Sharing
from upsilon.store.reader import put_rows
from upsilon.store.views import Rows, Views


def outlook_of(found: Rows, at: float | None = None, kind: str | None = None) -> Outlook:
    ladder: Ladder[str] = Ladder(found.head)
    known = [name for name, row in zip(found.names, found.rows, strict=True) if row]
    put_rows(ladder, known, list(filter(None, found.rows)))
    return Outlook(ladder, found.names, at, kind)


def work_out(function: Callable[[Outlook, Any], Any], found: Rows, request: Question) -> bytes:
    return dumps(function(outlook_of(found, request.seconds(), request.kind), request))


class _Setting(NamedTuple):
    ladder: str
    at: float | None
    kind: str | None
    home: int | None
    teams: int


class Predictor:
    """For small matches. Those asked about together share one reading and one call of the kernel."""

    def __init__(self, views: Views) -> None:
        self._views, self._sharing = views, Sharing(self._predict_all)

    async def predict(self, ladder: str, request: PredictRequest, players: list[str]) -> Prediction:
        setting = _Setting(ladder, request.seconds(), request.kind, request.home, len(request.teams))
        if isinstance(answer := await self._sharing.ask(setting, (request, players)), Refusal):
            raise answer
        return answer

    async def _predict_all(
        self, setting: _Setting, asked: list[tuple[PredictRequest, list[str]]]
    ) -> list[Prediction | Refusal]:
        names = list(dict.fromkeys([name for _, players in asked for name in players]))
        found = await self._views.look_up_many(setting.ladder, names, ranks=False)
        await warm(found.head.rules)
        return _predict_or_refuse(outlook_of(found, setting.at, setting.kind), [request for request, _ in asked])


def _predict_or_refuse(outlook: Outlook, requests: list[PredictRequest]) -> list[Prediction | Refusal]:
    """One bad request must not spoil the others."""
    try:
        return [*predict_each(outlook, requests)]
    except Refusal as refusal:
        return [refusal] if len(requests) == 1 else [_predict_or_refuse(outlook, [it])[0] for it in requests]
