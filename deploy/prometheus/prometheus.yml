# For the Compose stack. Elsewhere, change how targets are found and keep the rule files; see docs/dashboards.md.
global:
  scrape_interval: 15s
  evaluation_interval: 30s

rule_files:
  - recording.yml
  - alerts.yml

scrape_configs:
  - job_name: upsilon-server
    authorization: {credentials_file: /run/secrets/read_token}
    dns_sd_configs:
      - {names: [server], type: A, port: 8000, refresh_interval: 15s}
  - job_name: upsilon-worker
    authorization: {credentials_file: /run/secrets/read_token}
    dns_sd_configs:
      - {names: [worker], type: A, port: 8000, refresh_interval: 15s}
