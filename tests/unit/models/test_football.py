import pytest
from pytest import approx

from tests.unit.models.arena import Arena, match


@pytest.mark.parametrize(
    ("kind", "ratings", "home", "scores", "expected", "change"),
    [
        ("world_cup", (2000, 1900), None, (1, 0), 0.640065000, 21.596100),
        ("friendly", (1800, 1800), 0, (1, 1), 0.640065000, -2.801300),
        ("qualifier", (1700, 1900), 0, (2, 0), 0.359935000, 38.403900),
        ("continental", (1850, 1900), None, (0, 3), 0.428536883, -37.496977),
        ("world_cup", (2100, 2050), 0, (1, 7), 0.703385003, -89.681588),
    ],
)
def test_reference_values(kind, ratings, home, scores, expected, change):
    arena = Arena("football", dict(zip("ab", ratings, strict=True)))
    assert arena.forecast("a | b", home).expected[0] == approx(expected, abs=5e-10)
    changes = arena.changes({"teams": [["a"], ["b"]], "scores": scores, "home": home, "kind": kind})
    assert changes == {"a": round(change * 1e6), "b": -round(change * 1e6)}


@pytest.mark.parametrize(
    ("spec", "fields", "gain"),
    [
        ("football", {"kind": "tournament"}, 15),
        ("football", {"kind": "never heard of"}, 15),
        ("football", {"scores": [0, 9]}, 15),
        ("football", {"scores": [1.5, 0]}, 15 * 1.25),
        ("football", {"scores": [1e15, 0]}, 694.871171 / 2),
        ("football:k=15", {"kind": "world_cup"}, 15),
    ],
)
def test_our_rules_between_equals(spec, fields, gain):
    assert Arena(spec).changes(match("a | b", **fields))["a"] / 1e6 == approx(gain, abs=1e-6)
