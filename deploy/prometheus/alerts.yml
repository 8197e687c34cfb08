groups:
  - name: upsilon-books-alerts
    rules:
      - alert: UpsilonUnexplainedPoints
        expr: max by (ladder) (abs(upsilon_rating_unexplained)) > 0
        labels: {severity: critical}
        annotations:
          summary: Ladder {{ $labels.ladder }} is off its books by {{ $value }} points.
          runbook_url: docs/alerts.md#upsilonunexplainedpoints
      - alert: UpsilonAuditFailing
        expr: max(upsilon_audits_failing) > 0
        labels: {severity: critical}
        annotations:
          summary: The audit fails on {{ $value }} of the ladders.
          runbook_url: docs/alerts.md#upsilonauditfailing
      # The minimum, because one server's audit is enough.
      - alert: UpsilonAuditStale
        expr: min(upsilon_audit_age_seconds) > 1800
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A ladder has gone unaudited for over half an hour.
          runbook_url: docs/alerts.md#upsilonauditstale
      # Far from the start and still moving away. An imported ladder may stand off centre for ever.
      - alert: UpsilonInflation
        expr: |
          abs(ladder:upsilon_rating_drift:points) > 50
          and sgn(ladder:upsilon_rating_drift:points)
            * (ladder:upsilon_rating_drift:points - avg_over_time(ladder:upsilon_rating_drift:points[7d])) > 5
          and on (ladder) upsilon_active_players >= 30
        for: 6h
        labels: {severity: info}
        annotations:
          summary: The active players of {{ $labels.ladder }} are drifting away from a newcomer's rating.
          runbook_url: docs/alerts.md#upsiloninflation

  - name: upsilon-forecasts-alerts
    rules:
      # z grows with the number of matches however small the fault, so the gap must be large too.
      # New ratings are under-confident, so that side waits until there have been 50 matches for each player.
      - alert: UpsilonMiscalibrated
        expr: |
          (
            (track:upsilon_calibration_gap:mean1d{role="forecaster"} > 0.05 and track:upsilon_calibration:z1d > 4)
            or (
              track:upsilon_calibration_gap:mean1d{role="forecaster"} < -0.05 and track:upsilon_calibration:z1d < -4
              and min_over_time(track:upsilon_forecasts:max[1d]) >= on (ladder) group_left 50 * max by (ladder) (upsilon_players)
            )
          )
          and track:upsilon_forecasts:delta1d >= 1000
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Favourites on {{ $labels.ladder }} do not score what {{ $labels.model }} forecasts.
          runbook_url: docs/alerts.md#upsilonmiscalibrated
      # Ratings adapt to a swapped feed within about 1,000 matches, too soon for the alert above.
      - alert: UpsilonResultsSurprising
        expr: delta(track:upsilon_surprises:max{role="forecaster"}[1h]) >= 20
        labels: {severity: warning}
        annotations:
          summary: Results on {{ $labels.ladder }} suddenly defy the forecasts. Is the feed right?
          runbook_url: docs/alerts.md#upsilonresultssurprising

  - name: upsilon-stream-alerts
    rules:
      - alert: UpsilonLagGrowing
        expr: all:upsilon_topic_lag_events:sum > 1000 and deriv(all:upsilon_topic_lag_events:sum[10m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Events arrive faster than they are rated.
          runbook_url: docs/alerts.md#upsilonlaggrowing
      # As the server sees it, so this also fires when no worker is left to report.
      - alert: UpsilonWorkerStalled
        expr: |
          partition:upsilon_topic_lag_events:max > 0 and changes(partition:upsilon_topic_done_offset:max[2m]) == 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: Partition {{ $labels.partition }} has events waiting, and none is being rated.
          runbook_url: docs/alerts.md#upsilonworkerstalled
      - alert: UpsilonLadderStalled
        expr: sum(upsilon_ladders_stalled) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: A ladder's events wait on a fault.
          runbook_url: docs/alerts.md#upsilonladderstalled
      - alert: UpsilonDeadLetterFlood
        expr: |
          sum(increase(upsilon_dead_letters_total[10m])) >= 100
          and sum(increase(upsilon_dead_letters_total[10m])) > 0.05 * sum(increase(upsilon_matches_rated_total[10m]))
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: Many events are being refused.
          runbook_url: docs/alerts.md#upsilondeadletterflood
      - alert: UpsilonKafkaDown
        expr: max(upsilon_kafka_up) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No server can reach Kafka.
          runbook_url: docs/alerts.md#upsilonkafkadown
      - alert: UpsilonServerDown
        expr: absent(upsilon_store_up)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No server is being scraped, so nobody watches the books.
          runbook_url: docs/alerts.md#upsilonserverdown

  - name: upsilon-store-alerts
    rules:
      - alert: UpsilonStoreDown
        expr: max(upsilon_store_up) == 0 or max(upsilon_store_waiting) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Redis is down or full, and rating waits for it.
          runbook_url: docs/alerts.md#upsilonstoredown
      - alert: UpsilonStoreCatchingUp
        expr: max(upsilon_catching_up) == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: Redis lost data and is being refilled from the topic.
          runbook_url: docs/alerts.md#upsilonstorecatchingup
      - alert: UpsilonStoreFillingUp
        expr: all:upsilon_store_left:days < 7
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Redis will be full in {{ printf "%.1f" $value }} days.
          runbook_url: docs/alerts.md#upsilonstorefillingup
