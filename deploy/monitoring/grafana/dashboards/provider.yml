apiVersion: 1
providers:
  - {name: ColoSeek, type: file, options: {path: /etc/grafana/dashboards}}
