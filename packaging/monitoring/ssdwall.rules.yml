# Prometheus alerts on the metrics of `ssd-classifier watch`. List this file under rule_files.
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

      - alert: DriveHeadroomLow
        expr: avg_over_time(ssdwall_headroom_ratio[30m]) < 0.2
        for: 30m
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} has {{ $value | humanizePercentage }} of its wall left"

      - alert: DriveNotJudged
        expr: avg_over_time(ssdwall_verdict{verdict="unknown"}[30m]) > 0.5
        for: 30m
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} is gone, or does work that its model was not trained on"

      # A textfile outlives the program that wrote it.
      - alert: DriveVerdictsStale
        expr: time() - ssdwall_sample_timestamp_seconds > 300
        labels:
          severity: warning
        annotations:
          summary: "ssd-classifier watch on {{ $labels.instance }} has stopped"
