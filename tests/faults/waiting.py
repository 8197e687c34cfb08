"""Waiting for matches that were produced straight to Kafka."""

from tests.installation import until


def counted(installation, ladder):
    return installation.http.get(f"/v1/ladders/{ladder}").json().get("matches", 0)


def wait_for(installation, ladder, matches):
    until(lambda: counted(installation, ladder) >= matches, 90, f"{matches} matches on {ladder}")
    assert counted(installation, ladder) == matches
