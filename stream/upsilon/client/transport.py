"""HTTP requests to the server, with retries, and its problems as our exceptions."""

import asyncio
import random
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import quote, urlencode

import msgspec

from upsilon.answers import Problem
from upsilon.encoding import dumps
from upsilon.errors import NotFound, Refusal, Unavailable, UpsilonError

if TYPE_CHECKING:
    import aiohttp

Answer = TypeVar("Answer")
_PASSING = (429, 502, 503, 504)


def path_of(*parts: object) -> str:
    """Dots are escaped too, since a proxy would take a player named .. for a step up."""
    return "".join("/" + quote(str(part), safe="", errors="surrogatepass").replace(".", "%2E") for part in parts)


class Transport:
    """Every request of ours may be repeated: matches and actions carry ids, and all else only reads."""

    def __init__(self, address: str, token: str | None, timeout: float, retries: int) -> None:
        self._root = address.rstrip("/") if "://" in address else f"http://{address}"
        self._headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})
        self._timeout, self._retries = timeout, retries
        self._session: aiohttp.ClientSession | None = None

    async def close(self) -> None:
        if self._session:
            await self._session.close()
            self._session = None

    async def ask(self, kind: type[Answer], path: str, body: Any = None, waits: float = 0, /, **query: Any) -> Answer:
        """A POST if there is a body. `waits` is how long the server may rightly take, beyond the timeout."""
        text = urlencode({name: value for name, value in query.items() if value is not None}, doseq=True)
        url = f"{self._root}/v1{path}?{text}"
        data = body if body is None or isinstance(body, bytes) else dumps(body)
        for attempt in range(self._retries):
            try:
                return await self._once(kind, url, data, waits)
            except Unavailable:
                await asyncio.sleep(random.uniform(0.5, 1) * min(0.1 * 2**attempt, 5))
        return await self._once(kind, url, data, waits)

    async def _once(self, kind: type[Answer], address: str, data: bytes | None, waits: float) -> Answer:
        import aiohttp  # slow to import, and publishing straight to Kafka needs none of it
        from yarl import URL

        url = URL(address, encoded=True)
        self._session = self._session or aiohttp.ClientSession(headers=self._headers)
        method, timeout = "GET" if data is None else "POST", aiohttp.ClientTimeout(self._timeout + waits)
        try:
            async with self._session.request(method, url, data=data, timeout=timeout, allow_redirects=False) as reply:
                status, content = reply.status, await reply.read()
        except (aiohttp.ClientError, TimeoutError) as error:
            raise Unavailable(
                f"no answer from {self._root} ({str(error) or 'timed out'}). Start `upsilon up`, or set UPSILON_HTTP"
            ) from None
        try:
            if status < 300:
                return msgspec.json.decode(content, type=kind)
            problem = msgspec.json.decode(content, type=Problem)
        except msgspec.DecodeError:
            failure = Unavailable if status in _PASSING else UpsilonError
            raise failure(f"{self._root} answered {status}, but not as an Upsilon server would") from None
        if status in _PASSING:
            raise Unavailable(problem.detail)
        if status == 404:
            raise NotFound(problem.detail)
        raise Refusal(problem.detail, problem.type.rpartition(":")[2]) if status < 500 else UpsilonError(problem.detail)
