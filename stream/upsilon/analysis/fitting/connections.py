"""Who can be compared with whom.

Strengths have a finite maximum of the likelihood only where chains of wins lead from each player to each other
(Zermelo; Ford). A draw leads both ways.
"""

from collections.abc import Sequence

import msgspec
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from upsilon.analysis.fitting.results import Results
from upsilon.errors import Refusal


class Connections(msgspec.Struct):
    groups: list[int]  # the sizes, largest first, of the groups between which no match was played
    unbeaten: list[str]  # won everything
    winless: list[str]
    core: int | None  # the size of the largest set in which chains of wins link everyone; null for teams
    finite: bool  # whether the likelihood alone is known to give everyone a finite strength

    def account(self) -> list[str]:
        """In sentences."""
        lines = []
        for names, what in ((self.unbeaten, "Won every match"), (self.winless, "Lost every match")):
            if names:
                lines.append(f"{what} ({len(names):,}): {_some(names)}.")
        if self.core is None:
            lines.append("Players met in teams, so results may not tell partners apart.")
        elif not self.finite:
            lines.append(
                f"Chains of wins link at most {self.core:,} of the {sum(self.groups):,} players both ways; "
                "the likelihood alone would put others infinitely far from them."
            )
        if len(self.groups) > 1:
            lines.append(
                f"There are {len(self.groups):,} groups that never met; the two largest have {self.groups[0]:,} and "
                f"{self.groups[1]:,} players. Each is centred by itself, and cannot be compared with another."
            )
        return lines


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")


def _components(one: np.ndarray, other: np.ndarray, count: int, connection: str) -> np.ndarray:
    graph = sparse.csr_array((np.ones(len(one), bool), (one, other)), (count, count))
    return connected_components(graph, connection=connection)[1]


def _largest_first(labels: np.ndarray) -> np.ndarray:
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]


def groups_of(results: Results) -> np.ndarray:
    """Each player's group; 0 is the largest."""
    count, one, other = len(results.names), results.first, results.second
    if results.lineups is not None:
        sides, players = results.lineups.nonzero()
        captain = results.lineups.indices[results.lineups.indptr[:-1]]
        one, other = np.concatenate([captain[one], captain[sides]]), np.concatenate([captain[other], players])
    return _largest_first(_components(one, other, count, "weak"))


def circles_of(results: Results) -> np.ndarray:
    """Each player's strongly connected set in the graph of wins; 0 is the core. Sides must be players."""
    won, lost = results.wins > 0, results.losses > 0
    winners = np.concatenate([results.first[won], results.second[lost]])
    losers = np.concatenate([results.second[won], results.first[lost]])
    return _largest_first(_components(winners, losers, len(results.names), "strong"))


def core_of(results: Results) -> Results:
    """The results among the most players that a plain maximum of the likelihood can rate."""
    if results.lineups is not None:
        raise Refusal("only matches between single players have a core; teams need a prior")
    chosen = circles_of(results) == 0
    if chosen.sum() < 2:
        raise Refusal("there is no core: no two players are linked by wins in both directions")
    return results.among(chosen)


def connections_of(results: Results, groups: np.ndarray) -> Connections:
    won, lost = results.by_player(results.wins, results.losses), results.by_player(results.losses, results.wins)
    unbeaten, winless = (
        [results.names[player] for player in np.argsort(-some, kind="stable")[: np.count_nonzero(some)].tolist()]
        for some in (won * (lost == 0), lost * (won == 0))
    )
    sizes = np.bincount(groups).tolist()
    if results.lineups is not None:
        return Connections(sizes, unbeaten, winless, None, False)
    circles = np.bincount(circles_of(results))
    return Connections(sizes, unbeaten, winless, int(circles[0]), len(circles) == len(sizes))
