"""What /metrics says on the real stack, and what Prometheus, the alerts and the dashboard make of it."""

import json
import math
import random
import time
from collections import defaultdict
from itertools import count

import pytest
from prometheus_client.parser import text_string_to_metric_families
from pytest import approx

from tests.background import repeating
from tests.installation import duel, until
from tests.monitoring.prometheus import ROOT, configure, expect_alerts, promtool, running_prometheus, selector
from tests.monitoring.tampering import edit_board, edit_rating
from upsilon.metrics import OfRequests, OfServer, OfWorker

DAY = 86_400
# A matter of style, and the name is public.
NAME_OF_THE_SUM = 'upsilon_rating_sum non-histogram and non-summary metrics should not have "_sum" suffix'


def samples(role):
    return [
        sample for family in text_string_to_metric_families(role.page("/metrics").text) for sample in family.samples
    ]


def rate(installation, matches):
    assert installation.client.publish(matches, wait=True, timeout=200).rated == len(matches)


def league(ladder, seed, players=100):
    """The test league: strengths with a deviation of 200 points, random pairs, logistic results."""
    chance = random.Random(seed)
    strengths = [chance.gauss(0, 200) for _ in range(players)]
    for number in count():
        one, other = chance.sample(range(players), 2)
        if chance.random() > 1 / (1 + 10 ** ((strengths[other] - strengths[one]) / 400)):
            one, other = other, one
        yield duel(number, ladder, f"p{one}", f"p{other}")


def take(matches, number):
    return [next(matches) for _ in range(number)]


def flowing(installation, matches):
    return repeating(lambda: installation.client.publish(take(matches, 10)), 0.05)


@pytest.fixture(scope="module")
def prometheus(watched, tmp_path_factory):
    addresses = {"upsilon-server": watched.server.address, "upsilon-worker": watched.worker.address}
    configuration = configure(tmp_path_factory.mktemp("prometheus"), "unused", addresses)
    with running_prometheus(configuration) as query:
        yield query


@pytest.mark.usefixtures("prometheus")  # which takes some seconds to begin, and so begins here
def test_calibration_has_its_reference_values(watched, ladder):
    example = [(0.55, 1), (0.65, 0), (0.65, 1), (0.75, 0.5), (0.85, 1), (0.95, 0)]
    ratings = {f"weak{i}": 1500 for i in range(6)}
    # Two micro-points keep each chance on the upper side of its bin's edge.
    ratings |= {f"strong{i}": 1500.000_002 + 400 * math.log10(p / (1 - p)) for i, (p, _) in enumerate(example)}
    watched.client.act(ladder, "import", ratings=[{"player": name, "rating": it} for name, it in ratings.items()])
    ranks = {1: [2, 1], 0.5: [1, 1], 0: [1, 2]}
    rate(watched, [duel(i, ladder, f"weak{i}", f"strong{i}", ranks=ranks[s]) for i, (_, s) in enumerate(example)])

    elo = [it for it in samples(watched.server) if (it.labels.get("ladder"), it.labels.get("model")) == (ladder, "elo")]
    found = {(it.name.removeprefix("upsilon_"), it.labels.get("bin")): it.value for it in elo}
    wanted = {"forecasts_total": 6, "forecast_brier_total": 6 * 0.289166667, "forecast_log_loss_total": 6 * 1.01228024}
    wanted |= {"forecast_z_observed_total": 1.35, "forecast_z_expected_total": 2.27}
    wanted |= {"forecast_z_variance_total": 0.19125, "forecast_z": 2.10371598}
    assert {name: found[name, None] for name in wanted} == approx(wanted, abs=1e-6)
    bins = [f"0.{low}" for low in range(50, 100, 5)]
    assert [found["reliability_forecasts_total", low] for low in bins] == [0, 1, 0, 2, 0, 1, 0, 1, 0, 1]
    gaps = [found["reliability_observed_total", low] - found["reliability_predicted_total", low] for low in bins]
    assert sum(map(abs, gaps)) / 6 == approx(0.35)


def test_active_pool_drifts_while_the_sum_holds(watched, ladder):
    rate(watched, [duel(loser, ladder, "a", loser, at=1_700_000_000) for loser in "bcd"])
    # Time passes on a ladder by its matches. These are of no weight, and against a guest who is not ranked.
    watched.client.act(ladder, "configure", settings={"fixed": {"guest": 1500}})
    rate(watched, [duel(i, ladder, "a", "guest", at=1_700_000_000 + 40 * DAY, weight=0) for i in range(2)])
    watched.client.audit(ladder)
    assert watched.server.metric("upsilon_active_rating_mean", ladder=ladder) == approx(1545.828, abs=5e-4)
    assert watched.server.metric("upsilon_active_players", ladder=ladder) == 1
    assert watched.server.metric("upsilon_rating_sum", ladder=ladder) == 0


def test_healthy_leagues_raise_no_alert_and_a_swapped_feed_raises_one(watched, prometheus, tmp_path):
    """The real stack rates 500 matches a step, and promtool plays its scrapes as if a step took 20 minutes."""
    watched.client.act("by-elo", "configure", settings={"forecaster": "elo"})
    watched.client.act("by-elo-swapped", "configure", settings={"forecaster": "elo"})
    watched.client.act("too-jumpy", "configure", settings={"forecaster": "elo:k=150"})
    names = ["healthy", "by-elo", "swapped", "by-elo-swapped", "too-jumpy"]
    leagues = {name: league(name, seed) for seed, name in enumerate(names)}
    steps, settled, series = 16, 12, defaultdict(dict)
    for step in range(steps):
        matches = [match for it in leagues.values() for match in take(it, 500 if step else 1)]
        swap = {"ranks": [2, 1]} if step >= settled else {}
        rate(watched, [match | swap if "swapped" in match["ladder"] else match for match in matches])
        for name in names:
            assert watched.client.audit(name).rating_sum == 0
        for sample in samples(watched.server):
            if sample.labels.get("ladder") in leagues or sample.name in ("upsilon_audits_failing", "upsilon_store_up"):
                series[selector(sample.name, sample.labels)][step] = sample.value
    assert set(series['upsilon_rating_sum{ladder="healthy"}'].values()) == {0}

    # Each scrape stands for four, because Prometheus forgets a value after five minutes.
    played = {
        name: " ".join(f"{at[i // 4]:f}" if i // 4 in at else "_" for i in range(4 * steps))
        for name, at in series.items()
    }
    jumpy = [{"alertname": "UpsilonMiscalibrated", "ladder": "too-jumpy"}]
    swapped = [{"alertname": "UpsilonResultsSurprising", "ladder": name} for name in names if "swapped" in name]
    expect_alerts(tmp_path, played, 5, 20 * settled - 5, jumpy)
    expect_alerts(tmp_path, played, 5, 20 * steps - 5, jumpy + swapped)
    assert not prometheus('ALERTS{alertstate="firing", alertname!="UpsilonResultsSurprising"}')


def test_editing_an_idle_players_rating_raises_the_alert_while_matches_flow(watched, prometheus, ladder):
    matches = league(ladder, seed=9, players=400)  # too many for the sweep of small ladders
    rate(watched, [duel("once", ladder, "idle", "p0"), *take(matches, 2000)])
    alert = f'ALERTS{{alertstate="firing", alertname="UpsilonUnexplainedPoints", ladder="{ladder}"}}'
    with flowing(watched, matches):
        assert (watched.client.audit(ladder).ok, prometheus(alert)) == (True, [])
        assert watched.server.metric("upsilon_rating_unexplained", ladder=ladder) == 0
        edit_rating(watched, ladder, "idle", 25)
        until(lambda: prometheus(alert), what="the alert")
        assert watched.server.metric("upsilon_rating_unexplained", ladder=ladder) == 25


@pytest.mark.parametrize("edit", [edit_rating, edit_board])
def test_either_edit_fails_the_audit_command_while_matches_flow(watched, ladder, edit):
    matches = league(ladder, seed=11, players=2000)  # several pages of the scan
    rate(watched, [duel("once", ladder, "idle", "p0"), *take(matches, 3000)])
    with flowing(watched, matches):
        until(lambda: watched.client.ladder(ladder).matches > 3001)
        assert all(watched.client.audit(ladder).ok for _ in range(10))
        edit(watched, ladder, "idle", 25)
        audit = watched.run("audit", ladder, check=False)
        rated, listed = (1541, 1516) if edit is edit_rating else (1516, 1541)
        assert f"'idle' is rated {rated}.000000, but the leaderboard has {listed}.000000" in audit.stdout
        assert audit.returncode == 1
        edit(watched, ladder, "idle", -25)
        assert watched.client.audit(ladder).ok


def test_worker_counts_its_work_and_both_roles_answer_probes(watched, ladder):
    def counts():
        names = ("matches_rated_total", "duplicates_total")
        letters = [worker.metric("upsilon_dead_letters_total", reason=it) for it in ("conflict", "not_json", "invalid")]
        return [*(worker.metric(f"upsilon_{name}") for name in names), *letters]

    def delays():
        return [worker.metric("upsilon_commit_delay_seconds_bucket", le=bound) for bound in ("30.0", "300.0")]

    worker = watched.worker
    until(lambda: watched.client.status().lag == 0)
    before, (quick, slow) = counts(), delays()
    first, second, reversed_first = (duel(id, ladder, *names) for id, names in [(1, "ab"), (2, "ac"), (1, "ba")])
    watched.produce([first, first, second, reversed_first, b"{"], timestamp=round(1000 * (time.time() - 100)))
    until(lambda: [now - then for now, then in zip(counts(), before, strict=True)] == [2, 1, 1, 1, 0])
    assert (delays()[0], delays()[1] > slow) == (quick, True)
    until(lambda: worker.metric("upsilon_lag_events") == watched.server.metric("upsilon_topic_lag_events") == 0)
    assert all(role.page(path).text == "ok\n" for role in (worker, watched.server) for path in ("/healthz", "/readyz"))


def test_every_query_of_the_dashboard_returns_data(watched, prometheus, ladder):
    dashboard = json.loads((ROOT / "deploy/grafana/dashboards/upsilon.json").read_text())
    queries = {target["expr"] for panel in dashboard["panels"] for target in panel.get("targets", [])}
    assert len(queries) > 30
    # Something for each panel that is empty while all is well: booked points, an alert, an error and a dead letter.
    watched.client.act(ladder, "import", ratings=[{"player": "idle", "rating": 1600}])
    edit_rating(watched, ladder, "idle", 1)
    watched.client.audit(ladder)

    def all_answered():
        watched.produce([b"not JSON"])
        assert watched.http.get("/v1/ladders/nowhere").status_code == 404
        for query in list(queries):
            answer = prometheus(query.replace("$ladder", ".*").replace("$__rate_interval", "1m"))
            if any(math.isfinite(value) for _, value in answer):
                queries.remove(query)
        return not queries

    with flowing(watched, league(ladder, seed=10)):
        until(all_answered, what=queries)
    assert [value for _, value in prometheus("up")] == [1, 1]
    assert prometheus("upsilon_audit_ok")  # which fills the dashboard's list of ladders


def test_pages_pass_promtool_and_hold_the_whole_catalogue(watched):
    awkward = 'a "ladder" \\ 将棋'
    watched.client.act(awkward, "import", ratings=[{"player": "ann", "rating": 1600}])
    rate(watched, [duel(1, awkward, "ann", "bo")])
    watched.client.audit(awkward)
    assert watched.server.metric("upsilon_rating_booked", ladder=awkward, cause="import") == 100
    until(lambda: watched.server.metric("upsilon_kafka_up"))
    for role, catalogue in ((watched.server, [*OfServer, *OfRequests]), (watched.worker, OfWorker)):
        page = role.page("/metrics").text
        promtool("check", "metrics", input=page, remark=NAME_OF_THE_SUM)
        found = {line.split()[2] for line in page.splitlines() if line.startswith("# TYPE")}
        assert found == {f"upsilon_{metric.value.name}" for metric in catalogue}


@pytest.mark.parametrize("ladders", [120, pytest.param(5000, marks=pytest.mark.long)])
def test_many_ladders_neither_flood_nor_hide_a_fault(watched, ladders):
    server, names = watched.server, [f"one-of-{ladders}-{number}" for number in range(ladders)]
    rate(watched, [duel(1, name, "ann", "bo") for name in names])
    until(lambda: {audit.ladder for audit in watched.client.status().audits} >= set(names), 200)
    before = samples(server)
    labelled = {sample.labels["ladder"] for sample in before if sample.name == "upsilon_players"}
    assert len(labelled) == 50
    assert len(before) < 7000
    assert server.metric("upsilon_ladders") == len(watched.client.ladders())

    failing = server.metric("upsilon_audits_failing")
    row, board, both, lost, wrecked = sorted(set(names) - labelled)[-5:]
    edit_rating(watched, row, "ann", 1e-6)
    edit_board(watched, board, "ann", 1e-6)
    edit_rating(watched, both, "ann", -3)
    edit_board(watched, both, "ann", -3)
    with watched.store() as store:
        store.hdel(watched.key(lost, "players"), "bo")
        store.set(watched.key(wrecked, "players"), "not a hash")
    until(lambda: server.metric("upsilon_audits_failing") == failing + 5, 200)
    unexplained = {it.labels["ladder"]: it.value for it in samples(server) if it.name == "upsilon_rating_unexplained"}
    assert [unexplained[name] for name in (row, board, both, lost)] == [1e-6, 0, -3, 16]
    assert server.metric("upsilon_audit_ok", ladder=wrecked) == 0

    edit_rating(watched, row, "ann", -1e-6)
    assert watched.client.audit(row).ok
    assert server.metric("upsilon_audits_failing") == failing + 4
