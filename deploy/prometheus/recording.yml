# Every server reports the same values from Redis, so those are taken by `max`. Workers' counts are added up.
groups:
  - name: upsilon-stream
    rules:
      - record: partition:upsilon_topic_lag_events:max
        expr: max by (partition) (upsilon_topic_lag_events)
      - record: partition:upsilon_topic_done_offset:max
        expr: max by (partition) (upsilon_topic_done_offset)
      - record: all:upsilon_topic_lag_events:sum
        expr: sum(partition:upsilon_topic_lag_events:max)
      - record: all:upsilon_store_used_bytes:max
        expr: max(upsilon_store_used_bytes)
      # At the growth of the last six hours. A store that does not grow reads 3650.
      - record: all:upsilon_store_left:days
        expr: |
          clamp(
            (max(upsilon_store_limit_bytes > 0) - all:upsilon_store_used_bytes:max)
              / clamp_min(deriv(all:upsilon_store_used_bytes:max[6h]), 1e-9) / 86400,
            0, 3650
          )
      - record: ladder:upsilon_rating_drift:points
        expr: max by (ladder) (upsilon_active_rating_mean - upsilon_rating_start)

  # A void or a failover takes these sums back a little. `increase` would read that as a restart from zero and count
  # the ladder's whole history again, so windows are taken with `delta`.
  - name: upsilon-forecasts
    rules:
      - record: track:upsilon_forecasts:max
        expr: max by (ladder, model, role) (upsilon_forecasts_total)
      - record: track:upsilon_log_loss:max
        expr: max by (ladder, model, role) (upsilon_forecast_log_loss_total)
      - record: track:upsilon_brier:max
        expr: max by (ladder, model, role) (upsilon_forecast_brier_total)
      - record: track:upsilon_surprises:max
        expr: max by (ladder, model, role) (upsilon_forecast_surprises_total)
      - record: track:upsilon_z_variance:max
        expr: max by (ladder, model, role) (upsilon_forecast_z_variance_total)
      - record: track:upsilon_z_excess:max
        expr: max by (ladder, model, role) (upsilon_forecast_z_expected_total - upsilon_forecast_z_observed_total)
      - record: track:upsilon_favourites_shortfall:max
        expr: |
          max by (ladder, model, role) (
            sum without (bin) (upsilon_reliability_predicted_total - upsilon_reliability_observed_total)
          )

      - record: track:upsilon_forecasts:delta1d
        expr: delta(track:upsilon_forecasts:max[1d]) > 0
      - record: track:upsilon_log_loss:mean1d
        expr: delta(track:upsilon_log_loss:max[1d]) / track:upsilon_forecasts:delta1d
      - record: track:upsilon_brier:mean1d
        expr: delta(track:upsilon_brier:max[1d]) / track:upsilon_forecasts:delta1d
      # The chance given to favourites less what they scored: positive if over-confident, as z is.
      - record: track:upsilon_calibration_gap:mean1d
        expr: delta(track:upsilon_favourites_shortfall:max[1d]) / track:upsilon_forecasts:delta1d
      - record: track:upsilon_calibration:z1d
        expr: delta(track:upsilon_z_excess:max[1d]) / sqrt(delta(track:upsilon_z_variance:max[1d]) > 0)
