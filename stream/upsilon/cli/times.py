"""Times as people type and read them. One with no zone is in UTC, as in files."""

from datetime import UTC, datetime, timedelta

import click


def parse_time(_context: click.Context, _option: click.Parameter, text: str | None) -> str | None:
    if text is None:
        return None
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a time such as 2026-05-01 or 2026-05-01T12:00:00Z") from None
    return time.replace(tzinfo=time.tzinfo or UTC).isoformat()


def as_datetime(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)


def shown(seconds: float | None) -> str | None:
    time = as_datetime(seconds)
    return time.isoformat(" ")[:16].removesuffix(" 00:00") if time else None
