"""Each alert under promtool: it fires on its fault, and nothing fires on what only looks like one."""

import re

import pytest

from tests.monitoring.prometheus import ALERTS, CONFIGURATION, ROOT, expect, expect_alerts, promtool, selector
from upsilon.metrics import OfRequests, OfServer, OfWorker

STEPS = 100
CHESS = {"ladder": "chess"}


def level(value):
    return rising(value, 0)


def rising(start, step):
    return f"{start}{step:+}x{STEPS}"


def forecasts(a_step, gap, before=0, players=100, role="forecaster"):
    """Favourites given 0.75, who score `gap` less. Both servers report them, which must not double the count."""
    each = {
        "forecasts_total": 1,
        "forecast_z_expected_total": 0.75 * 0.5,
        "forecast_z_observed_total": (0.75 - gap) * 0.5,
        "forecast_z_variance_total": 0.5**2 * 0.75 * 0.25,
        "reliability_predicted_total": 0.75,
        "reliability_observed_total": 0.75 - gap,
    }
    series = {}
    for instance in "ab":
        series[selector("upsilon_players", CHESS | {"instance": instance})] = level(players)
        for name, part in each.items():
            labels = CHESS | {"instance": instance, "model": "elo", "role": role}
            labels |= {"bin": "0.75"} if name.startswith("reliability") else {}
            series[selector(f"upsilon_{name}", labels)] = rising(before * part, a_step * part)
    return series


def drift(mean, players=500):
    values = {"active_rating_mean": mean, "rating_start": level(1500), "active_players": level(players)}
    return {selector(f"upsilon_{name}", CHESS): it for name, it in values.items()}


def partition(lag, done, number=3):
    labels = {"partition": number}
    return {selector("upsilon_topic_lag_events", labels): lag, selector("upsilon_topic_done_offset", labels): done}


def letters(refused, rated):
    return {
        'upsilon_dead_letters_total{reason="invalid"}': rising(0, refused),
        "upsilon_matches_rated_total": rising(0, rated),
    }


def store(used):
    return {"upsilon_store_used_bytes": used, "upsilon_store_limit_bytes": level(10**9)}


SURPRISES = 'upsilon_forecast_surprises_total{ladder="chess",model="adaptive",role="forecaster"}'
VARIANCE = 'upsilon_forecast_z_variance_total{ladder="chess",instance="%s",model="elo",role="forecaster"}'

# The alert, its labels, the minutes in a step, and the series.
FAULTS = {
    "one micro-point lost": ("UnexplainedPoints", CHESS, 1, {'upsilon_rating_unexplained{ladder="chess"}': "0 -1e-6"}),
    "a ladder with no series fails": ("AuditFailing", {}, 1, {"upsilon_audits_failing": "0 1"}),
    "the audit has stopped": ("AuditStale", {}, 1, {"upsilon_audit_age_seconds": rising(0, 60)}),
    "ratings inflate": ("Inflation", CHESS, 5, drift(rising(1550, 1))),
    "ratings deflate": ("Inflation", CHESS, 5, drift(rising(1450, -1))),
    "over-confident": ("Miscalibrated", CHESS, 5, forecasts(100, 0.051)),
    "under-confident when settled": ("Miscalibrated", CHESS, 5, forecasts(100, -0.051, before=5000)),
    "the log loss jumps": ("ResultsSurprising", CHESS, 1, {SURPRISES: "0+0x20 150+0x20"}),
    "workers fall behind": ("LagGrowing", {}, 1, partition(rising(0, 500), rising(0, 9000))),
    "one partition stops": (
        "WorkerStalled",
        {"partition": 3},
        1,
        partition(level(1), level(70)) | partition(level(5), rising(0, 9000), number=0),
    ),
    "a ladder waits on a fault": ("LadderStalled", {}, 1, {"upsilon_ladders_stalled": level(1)}),
    "a tenth is refused": ("DeadLetterFlood", {}, 1, letters(100, 900)),
    "everything is refused": ("DeadLetterFlood", {}, 1, letters(20, 0)),
    "Kafka is away": ("KafkaDown", {}, 1, {"upsilon_kafka_up": level(0)}),
    "the server is away": ("ServerDown", {}, 1, {"upsilon_store_up": "1 1 stale"}),
    "Redis is away": ("StoreDown", {}, 1, {"upsilon_store_up": level(0)}),
    "Redis is full": ("StoreDown", {}, 1, {"upsilon_store_waiting": level(1)}),
    "Redis lost data": ("StoreCatchingUp", {}, 1, {"upsilon_catching_up": "0 1 1 1 0"}),
    "Redis has five days left": ("StoreFillingUp", {}, 1, store(rising(280_000_000, 100_000))),
}

HARMLESS = {
    "the books balance": (1, {'upsilon_rating_unexplained{ladder="chess"}': level(0), "upsilon_audits_failing": "0"}),
    "one of two servers audits": (
        1,
        {'upsilon_audit_age_seconds{instance="a"}': rising(0, 60), 'upsilon_audit_age_seconds{instance="b"}': level(5)},
    ),
    "a ladder stands off centre": (5, drift(level(1700))),
    "a ladder comes back to centre": (5, drift(rising(1700, -1))),
    "a handful of players drift": (5, drift(rising(1550, 1), players=5)),
    # Healthy Elo's gaps in the test league. After a million matches, z is near 50 and 95.
    "healthy Elo at K = 32": (5, forecasts(10_000, 0.021)),
    "healthy Elo at K = 64": (5, forecasts(10_000, 0.041)),
    "a gap just short of 0.05": (5, forecasts(10_000, 0.049)),
    # Over the first 20 rounds, favourites are given 0.595 and score 0.675.
    "a cold start": (5, forecasts(100, -0.08, players=1000)),
    "fewer than 1,000 matches": (5, forecasts(9, 0.2)),
    "a gap with a small z": (5, forecasts(100, 0.06) | {VARIANCE % it: rising(0, 1000) for it in "ab"}),  # z ≤ 1
    "a bad model that nobody relies on": (5, forecasts(100, 0.2, role="shadow")),
    "a void takes the sums back": (1, {SURPRISES: "500+0x20 499+0x20"}),
    "a backlog shrinks": (1, partition(rising(10**6, -9000), rising(0, 9000))),
    "a quiet topic gets one event": (1, partition("0+0x20 1 0+0x20", "70+0x21 71+0x20")),
    "a busy stream has a few bad events": (1, letters(100, 100_000)),
    "a quiet stream has a few bad events": (1, letters(2, 2)),
    "Redis and Kafka blink": (1, {"upsilon_store_up": "1 0 1+0x100", "upsilon_kafka_up": "1 0 0 1+0x100"}),
    "Redis has nine days left": (1, store(rising(0, 77_000))),
    "Redis shrinks": (1, store(rising(900_000_000, -100_000))),
}
SERVER_UP = {"upsilon_store_up": level(1)}


@pytest.mark.parametrize("case", FAULTS)
def test_fault_raises_its_alert_and_no_other(case, tmp_path):
    alert, labels, step, series = FAULTS[case]
    expect_alerts(tmp_path, SERVER_UP | series, step, step * STEPS, [{"alertname": f"Upsilon{alert}"} | labels])


@pytest.mark.parametrize("case", HARMLESS)
def test_nothing_fires(case, tmp_path):
    step, series = HARMLESS[case]
    expect_alerts(tmp_path, SERVER_UP | series, step, step * STEPS, [])


def test_recorded_statistics_have_their_reference_values(tmp_path):
    """The six forecasts of the worked example: 4.4 given in all, and 3.5 scored. They arrive within a full day."""
    totals = {"forecasts": 6, "forecast_log_loss": 6 * 1.01228024, "forecast_brier": 6 * 0.289166667}
    totals |= {"forecast_z_observed": 1.35, "forecast_z_expected": 2.27, "forecast_z_variance": 0.19125}
    totals |= {"reliability_predicted": 4.4, "reliability_observed": 3.5}
    series = {f'upsilon_{name}_total{{ladder="chess"}}': f"0+0x150 {total}+0x150" for name, total in totals.items()}
    wanted = {"log_loss:mean1d": 1_012_280, "brier:mean1d": 289_167, "calibration:z1d": 2_103_716}
    wanted["calibration_gap:mean1d"] = 150_000
    answers = {f"round(1e6 * track:upsilon_{name})": [(CHESS, value)] for name, value in wanted.items()}
    expect(tmp_path, series, 5, 1500, answers)


def test_every_alert_has_a_test_and_an_entry_in_the_manual():
    assert {f"Upsilon{alert}" for alert, *_ in FAULTS.values()} == set(ALERTS)
    assert set(re.findall(r"^### (\w+)$", (ROOT / "docs/alerts.md").read_text(), re.MULTILINE)) == set(ALERTS)
    for name, rule in ALERTS.items():
        assert rule["annotations"]["runbook_url"] == f"docs/alerts.md#{name.lower()}"


def test_rules_read_only_metrics_of_the_catalogue():
    known = {f"upsilon_{metric.value.name}" for metric in (*OfWorker, *OfServer, *OfRequests)}
    text = "".join((ROOT / "deploy/prometheus" / name).read_text() for name in CONFIGURATION["rule_files"])
    assert set(re.findall(r"(?<!:)\bupsilon_\w+", text)) <= known


def test_shipped_configuration_is_valid():
    promtool("check", "config", "--syntax-only", ROOT / "deploy/prometheus/prometheus.yml")
