"""Signing operators' events, so that a backend which may write to the topic cannot operate a ladder.

A signature covers the event's bytes, its topic and its partition. Each key holds for one stretch of offsets, so an
event is judged the same way whenever it is read.
"""

import hmac
import re
import secrets
from functools import lru_cache
from typing import NamedTuple

from upsilon.errors import Halt, Refusal
from upsilon.settings import Settings

_SIGNED = re.compile(rb'(.*),"signature":"([0-9a-f]{8})\.([0-9a-f]{24})\.([0-9a-f]{64})"\}', re.DOTALL)
_FORMER_KEY = re.compile(r"([^\n]*?)@([0-9]+(?:/[0-9]+)*)(?:\s*[,\n]\s*|\s*$)")


class FormerKey(NamedTuple):
    key: str  # empty for a time when nothing was signed
    ends: tuple[int, ...]  # by partition: it holds before this offset


def _mac(key: str, text: bytes) -> bytes:
    return hmac.new(key.encode(errors="surrogateescape"), text, "sha256").hexdigest().encode()


def key_id(key: str) -> str:
    """What a signature starts with, to tell which key made it."""
    return _mac(key, b"id")[:8].decode()


def signer_of(signature: str | None) -> str:
    return (signature or "").partition(".")[0]


class Keyring:
    def __init__(self, settings: Settings) -> None:
        self._topic, self._key = settings.matches_topic, settings.admin_key or ""
        self.former: list[FormerKey] = []
        text = (settings.former_admin_keys or "").strip()
        while text:
            if not (found := _FORMER_KEY.match(text)):
                raise Halt(
                    "UPSILON_FORMER_ADMIN_KEYS must list KEY@OFFSETS, oldest first, as in old-key@12/0/7/0; "
                    "`upsilon keys` gives the offsets"
                )
            self.former.append(FormerKey(found[1], tuple(map(int, found[2].split("/")))))
            text = text[found.end() :]

    def key_at(self, partition: int, offset: int) -> str:
        """Empty where no signature is needed."""
        return next((key for key, ends in self.former if offset < sum(ends[partition : partition + 1])), self._key)

    def _signature(self, key: str, partition: int, nonce: bytes, body: bytes) -> bytes:
        return _mac(key, b"%b\n%d\n%b\n%b" % (self._topic.encode(), partition, nonce, body))

    def sign(self, event: bytes, partition: int) -> bytes:
        """`event` is a JSON object. No two signatures are alike, which lets a ladder take each only once."""
        if not self._key:
            return event
        body, nonce = event.removesuffix(b"}"), secrets.token_hex(12).encode()
        signature = key_id(self._key).encode(), nonce, self._signature(self._key, partition, nonce, body)
        return b'%b,"signature":"%b"}' % (body, b".".join(signature))

    def verify(self, event: bytes, partition: int, offset: int) -> None:
        if not (key := self.key_at(partition, offset)):
            return
        if not (found := _SIGNED.fullmatch(event)):
            raise Refusal("an operator's action must be signed; send it through the server", "unsigned")
        body, signer, nonce, mac = found.groups()
        if signer.decode() != key_id(key):
            raise Refusal("the action is not signed with the worker's admin key", "unsigned")
        if not hmac.compare_digest(mac, self._signature(key, partition, nonce, body)):
            raise Refusal("the action's signature is of another event, or for another place", "unsigned")


keyring = lru_cache(8)(Keyring)
