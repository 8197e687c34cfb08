from types import SimpleNamespace

import pytest

from upsilon.decoding import decode_event
from upsilon.files import ReadOptions, read_matches, size_of


@pytest.fixture
def read(tmp_path):
    """Saves the text and reads it. Every read also checks what `publish` relies on."""

    def read(content, name="club.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        chunks = list(read_matches(path, ReadOptions(**options)))
        matches = [match for chunk in chunks for match in chunk.matches]
        assert [decode_event(payload) for chunk in chunks for payload in chunk.payloads] == matches
        assert sum(chunk.bytes_read for chunk in chunks) == size_of(path)
        return SimpleNamespace(
            chunks=chunks,
            matches=matches,
            ids=[match.id for match in matches],
            lines=[line for chunk in chunks for line in chunk.lines],
            problems={problem.line: problem.cause for chunk in chunks for problem in chunk.problems},
        )

    return read
