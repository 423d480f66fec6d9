global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: coloseek
    authorization: {credentials_file: /etc/coloseek/metrics-token}
    dns_sd_configs: # in Kubernetes and in Compose alike, each name lists the replicas of a service
      - {names: [query, extraction, training, indexing], type: A, port: 51051, refresh_interval: 15s}
    relabel_configs:
      - {target_label: component, source_labels: [__meta_dns_name]}
      - {target_label: namespace, replacement: coloseek}
