# Prometheus alerts on the metrics of `ssd-classifier watch`. List this file under rule_files.
# For hosts that run only node_exporter, `ssd-classifier rules` prints rules that need no agent.
groups:
  - name: ssdwall
    rules:
      - alert: DriveSaturated
        expr: avg_over_time(ssdwall_saturated[5m]) > 0.8
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} is at its bandwidth wall"

      - alert: DriveStalled
        expr: ssdwall_verdict{verdict="stalled"} == 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} holds requests and completes none"

      # Its cache or its credits have run out, or it is hot or worn.
      - alert: DriveSlowed
        expr: avg_over_time(ssdwall_speed_ratio[5m]) < 0.8
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} runs at {{ $value | humanizePercentage }} of its measured wall"

      # A drive whose wall is not known yet has no such gauge, and so raises no alert.
      - alert: DriveHeadroomLow
        expr: avg_over_time(ssdwall_headroom_ratio[30m]) < 0.2
        for: 30m
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} has {{ $value | humanizePercentage }} of its wall left"

      - alert: DriveGone
        expr: ssdwall_device_up == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} is gone"

      # Without a model, a drive under one steady load is unknown too, so a short queue is let pass.
      - alert: DriveNotJudged
        expr: >-
          avg_over_time(ssdwall_verdict{verdict="unknown"}[30m]) > 0.5
          and ignoring (verdict) avg_over_time(ssdwall_queue_size[30m]) > 10
        for: 30m
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} has a long queue under a load whose wall is not known"

      # A textfile outlives the program that wrote it.
      - alert: DriveVerdictsStale
        expr: time() - ssdwall_sample_timestamp_seconds > 300
        labels:
          severity: warning
        annotations:
          summary: "ssd-classifier watch on {{ $labels.instance }} has stopped"
