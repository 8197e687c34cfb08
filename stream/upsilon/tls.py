"""TLS towards Kafka and Redis."""

import ssl
from functools import cache

from upsilon.errors import Refusal


@cache
def client_context(
    server: str, ca: str | None, certificate: str | None, key: str | None, key_password: str | None = None
) -> ssl.SSLContext:
    """Always checks the server's certificate and name: against `ca`, or else the system's authorities."""
    if key and not certificate:
        raise Refusal(f"the client key for {server} needs its certificate too")
    try:
        context = ssl.create_default_context(cafile=ca)
    except OSError as error:
        raise Refusal(f"cannot load the certificate authority for {server}: {error.strerror}") from None
    try:
        if certificate:
            context.load_cert_chain(certificate, key, key_password or "")  # with None, OpenSSL would prompt
    except OSError as error:
        raise Refusal(f"cannot load the client certificate and key for {server}: {error.strerror}") from None
    return context


def refusal_behind(error: BaseException | None) -> ssl.SSLError | None:
    """The cause of an error, if it is that one side rejected the other's certificate. Trying again will not help."""
    while error:
        if isinstance(error, ssl.SSLError) and ("CERTIFICATE" in str(error) or "ALERT" in str(error)):
            return error
        error = error.__cause__ or error.__context__
    return None
