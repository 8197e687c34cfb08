apiVersion: 1
providers:
  - name: upsilon
    type: file
    options:
      path: /var/lib/grafana/dashboards
