"""Why the alerts on forecasts are as they are: the reference values, and the shipped rules on simulated leagues."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtri

from tests.monitoring.prometheus import expect_alerts, selector
from upsilon.calibration import Sum, bin_sums, summarise
from upsilon.models import parse_model
from upsilon.models.common.table import Table
from upsilon.models.common.track import Track

PLAYERS = 100
STRENGTHS = 200 * ndtri((np.arange(PLAYERS) + 0.5) / PLAYERS)
SETTLED = 250_000  # matches


class League:
    """Random pairs of players whose strengths are fixed, with a deviation of 200 points."""

    def __init__(self, k, seed):
        self.track, self.chance = Track(parse_model(f"elo:k={k}")), np.random.default_rng(seed)
        self.rows = self.track.new_rows(PLAYERS)

    def play(self, count, swapped=False):
        """The sums that these matches add, and each one's forecast and result."""
        first = self.chance.integers(PLAYERS, size=count)
        second = (first + self.chance.integers(1, PLAYERS, count)) % PLAYERS
        won = self.chance.random(count) < expit((STRENGTHS[first] - STRENGTHS[second]) * math.log(10) / 400)
        won ^= swapped
        table = Table.of_equal_teams(np.stack([first, second], 1)[..., None], np.stack([2 - won, 1 + won], 1))
        before, zeros = self.track.sums.copy(), np.zeros(2 * count)
        forecasts = self.track.rate(table, self.rows, zeros, zeros, with_pairs=True).pairs
        return self.track.sums - before, forecasts, won

    def totals_after(self, count, swapped=False):
        self.play(count, swapped)
        return self.track.sums.copy()


def gap(sums):
    count, given, scored, _ = np.sum(bin_sums(sums), axis=0)
    return (given - scored) / count


def fires_without_warm_up(sums):
    return sums[Sum.MATCHES] >= 1000 and abs(summarise(sums).z) > 4 and abs(gap(sums)) > 0.05


def scrapes(histories):
    """Each ladder's successive sums, as the series that the rules read."""
    series = {"upsilon_store_up": "1+0x100"}
    for ladder, history in histories.items():
        sums = np.transpose(history)
        _, given, scored, _ = np.sum(bin_sums(sums), axis=0)
        totals = {"forecasts": sums[Sum.MATCHES], "reliability_predicted": given, "reliability_observed": scored}
        parts = (Sum.Z_OBSERVED, Sum.Z_EXPECTED, Sum.Z_VARIANCE, Sum.SURPRISES)
        totals |= {f"forecast_{part.name.lower()}": sums[part] for part in parts}
        for name, values in totals.items():
            labels = {"ladder": ladder, "model": "elo", "role": "forecaster"}
            series[selector(f"upsilon_{name}_total", labels)] = " ".join(f"{value:f}" for value in values)
        series[selector("upsilon_players", {"ladder": ladder})] = f"{PLAYERS}+0x100"
    return series


@pytest.mark.parametrize(("k", "healthy_gap"), [(32, 0.021), (64, 0.041)])
def test_z_alone_would_fire_on_healthy_elo_and_the_gap_does_not(k, healthy_gap):
    league = League(k, seed=1)
    league.play(SETTLED)
    sums, *_ = league.play(1_000_000)
    assert gap(sums) == approx(healthy_gap, abs=0.003)
    assert summarise(sums).z > 4
    assert not fires_without_warm_up(sums)


@pytest.mark.parametrize(("k", "shrinkage"), [(16, 0.933), (32, 0.873)])
def test_noise_widens_rating_gaps(k, shrinkage):
    league = League(k, seed=2)
    league.play(SETTLED)
    _, forecasts, won = league.play(1_000_000)
    odds = logit(forecasts)
    assert brentq(lambda factor: odds @ (won - expit(factor * odds)), 0.5, 1.5) == approx(shrinkage, abs=0.01)


def test_cold_starts_would_fire_without_a_warm_up_and_raise_no_alert(tmp_path):
    """Each ladder plays 3,000 matches a day, for four days."""
    leagues = {f"run-{seed}": League(32, seed) for seed in range(100)}
    histories = {name: [it.totals_after(count) for count in [1, *[250] * 48]] for name, it in leagues.items()}
    assert sum(any(map(fires_without_warm_up, history)) for history in histories.values()) >= 96  # about 99
    expect_alerts(tmp_path, scrapes(histories), 120, 120 * 48, [])


def test_ratings_adapt_to_a_swapped_feed_so_only_the_log_loss_shows_it(tmp_path):
    """Each ladder plays 30,000 matches a day, and its feed is swapped after the first day."""
    histories = {}
    for seed in range(20):
        league = League(32, seed)
        league.play(20_000)
        histories[f"run-{seed}"] = history = [league.totals_after(1250, swapped=hour > 24) for hour in range(36)]
        assert not fires_without_warm_up(history[-1] - history[-25])
    alerts = [{"alertname": "UpsilonResultsSurprising", "ladder": name} for name in histories]
    # Half-hourly scrapes, so that the rule's hour holds two whichever way Prometheus counts a window's ends.
    series = scrapes({name: np.repeat(history, 2, axis=0) for name, history in histories.items()})
    expect_alerts(tmp_path, series, 30, 60 * 24, [])
    expect_alerts(tmp_path, series, 30, 60 * 35, alerts)
