"""Answering together the questions that come in together, where most of an answer's cost can be shared."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Sequence
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Question = TypeVar("Question")
Answer = TypeVar("Answer")
_MOST_TOGETHER = 50


class Sharing(Generic[Key, Question, Answer]):
    """Nobody waits for company: a group is whoever asked under one key in one turn of the event loop."""

    def __init__(self, answer_all: Callable[[Key, list[Question]], Awaitable[Sequence[Answer]]]) -> None:
        self._answer_all = answer_all
        self._groups: dict[Key, list[tuple[Question, asyncio.Future[Answer]]]] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    def ask(self, key: Key, question: Question) -> asyncio.Future[Answer]:
        if (group := self._groups.get(key)) is None or len(group) >= _MOST_TOGETHER:
            group = self._groups[key] = []
            self._tasks.add(task := asyncio.create_task(self._answer(key, group)))
            task.add_done_callback(self._tasks.discard)
        group.append((question, answer := asyncio.get_running_loop().create_future()))
        return answer

    async def _answer(self, key: Key, group: list[tuple[Question, asyncio.Future[Answer]]]) -> None:
        if self._groups.get(key) is group:
            del self._groups[key]
        try:
            answers = await self._answer_all(key, [question for question, _ in group])
        except Exception as error:
            for _, future in group:
                if not future.done():
                    future.set_exception(error)
        else:
            for (_, future), answer in zip(group, answers, strict=True):
                if not future.done():
                    future.set_result(answer)
