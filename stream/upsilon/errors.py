"""The failures that users are told about. Anything else that is raised is a bug."""


class UpsilonError(Exception):
    """A failure whose message is a complete explanation for the user."""


class Refusal(UpsilonError, ValueError):
    """Input that we will not take. `reason` is one of a few fixed words, fit for a metric label."""

    def __init__(self, detail: str, reason: str = "invalid") -> None:
        super().__init__(detail)
        self.reason = reason

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return Refusal, (str(self), self.reason)  # keeps the reason on the way back from a helper process


class NotFound(UpsilonError, LookupError):
    """No such ladder, player, match or season."""


class Unavailable(UpsilonError):
    """Kafka, Redis or the server did not answer; trying again may work."""


class Halt(UpsilonError):
    """Carrying on would lose or corrupt data. The message names the way out."""


def check_limit(count: int, most: int, what: str) -> None:
    if count > most:
        raise Refusal(f"there are {count:,} {what}; the limit is {most:,}", "too_large")
