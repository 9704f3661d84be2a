# Add these to /etc/prometheus/prometheus.yml, and put stomata-rules.yml beside it.
rule_files:
  - stomata-rules.yml

scrape_configs:
  # A job has one password. For a device with another, add a job whose name begins with "stomata".
  - job_name: stomata
    scrape_interval: 1m
    basic_auth:
      username: prometheus
      password_file: stomata-password
    static_configs:
      # Each device needs the label `device`, which also names it while it is down.
      - targets: ["bay-1.local:8080"]
        labels: {device: bay-1}
      - targets: ["bay-2.local:8080"]
        labels: {device: bay-2}
      - targets: ["bay-3.local:8080"]
        labels: {device: bay-3}
