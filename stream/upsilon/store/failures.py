"""What each of Redis's failures means for us: wait, stop, or give up on one ladder."""

from redis import exceptions
from redis.asyncio.connection import DefaultParser
from redis.asyncio.sentinel import MasterNotFoundError

from upsilon.errors import Halt, UpsilonError
from upsilon.tls import refusal_behind

FAILURES = (exceptions.RedisError, exceptions.RedisClusterException, OSError)
_PASSING = (
    exceptions.ConnectionError,
    exceptions.TimeoutError,
    exceptions.OutOfMemoryError,
    exceptions.ReadOnlyError,
    exceptions.ClusterError,
    exceptions.AskError,  # and MovedError
    exceptions.TryAgainError,
    exceptions.RedisClusterException,
    OSError,
)
_PASSING_REPLIES = ("BUSY", "MASTERDOWN", "MISCONF", "NOREPLICAS", "OOM", "READONLY", "UNBLOCKED")
_REFUSED = (exceptions.AuthenticationError, exceptions.NoPermissionError)


class Damaged(UpsilonError):
    """One ladder's stored data cannot be used. The others are not affected."""


def unwrapped(error: Exception) -> Exception:
    """When Redis turns full or read-only just before EXEC, it gives that error inside another."""
    if isinstance(error, exceptions.ExecAbortError) and (inner := str(error).partition("because of: ")[2]):
        return DefaultParser.parse_error(inner)
    return error


def passing_cause(error: Exception, clustered: bool) -> str:
    """Why we must wait. Raises Halt or Damaged if waiting will not help."""
    said = str(error).partition(", with args")[0]  # Redis repeats the arguments of a command that it does not know
    if refusal := refusal_behind(error):
        raise Halt(f"TLS with Redis failed: {refusal}") from None
    if isinstance(error, MasterNotFoundError):
        # The library gives the sentinels' errors only as text, beside all its options.
        if "AuthenticationError" in said or "NoPermissionError" in said:
            raise Halt("Redis's sentinels refused us; see UPSILON_REDIS_SENTINEL_PASSWORD") from None
        if "CERTIFICATE_VERIFY_FAILED" in said:
            raise Halt("TLS with Redis's sentinels failed: their certificate cannot be verified") from None
        return f"Redis is unavailable: no sentinel names a living primary ({said.partition(' : ')[0]})"
    if isinstance(refused := error.__cause__, _REFUSED) or isinstance(refused := error, _REFUSED):
        raise Halt(f"Redis refused us: {refused}") from None
    if said.startswith(("ACL failure", "NOPERM", "DENIED")):
        raise Halt(f"Redis refused us: {said}") from None
    if "Cluster mode is not enabled" in said:
        raise Halt("Redis refused CLUSTER SLOTS: allow it, or take +cluster out of UPSILON_REDIS") from None
    if isinstance(error, exceptions.MovedError) and not clustered:
        raise Halt("this Redis is a cluster; write UPSILON_REDIS as redis+cluster://host:port") from None
    if not isinstance(error, _PASSING) and not said.startswith(_PASSING_REPLIES):
        raise Damaged(f"Redis answered: {said}") from None
    return f"Redis is {'full' if isinstance(error, exceptions.OutOfMemoryError) else 'unavailable'}: {said}"
