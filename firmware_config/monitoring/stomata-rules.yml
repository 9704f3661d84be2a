groups:
  - name: stomata
    rules:
      - alert: StomataDeviceDown
        expr: up{job=~"stomata.*"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.device }} does not answer. Check its power, its network and the page's password."

      # The device has already waited to be sure, and gives each alert its severity.
      - alert: StomataAlert
        expr: stomata_alert{severity!="info"} == 1
        annotations:
          summary: "{{ $labels.device }} reports {{ $labels.code }}. Its page says what to do."

      - alert: StomataReadingsOverdue
        expr: stomata_camera_condition{condition="overdue"} == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }} has stopped taking pictures with {{ $labels.camera }}. Restart it."

      - alert: StomataPausedForLong
        expr: stomata_camera_condition{condition="paused"} == 1
        for: 12h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.camera }} of {{ $labels.device }} has been paused for 12 hours. Resume it on its page."

      # A device that observes needs no broker.
      - alert: StomataAdviceNotDelivered
        expr: stomata_broker_connected == 0 unless on (job, instance) stomata_mode{mode="observe"} == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }} cannot reach the broker, so the controller hears no advice."
