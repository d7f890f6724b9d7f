groups:
  - name: flightwatch-vehicle
    rules:
      - alert: VehicleAlarm # keeps the alert's own severity
        expr: flightwatch_alert_active{severity!="info", subsystem!="link"} > 0
        annotations:
          summary: "{{ $labels.vehicle }}: {{ $labels.subsystem }} alarm ({{ $labels.kind }})"
          description: "The evidence is at http://{{ $labels.instance }}/"

      # The counter catches an alarm that opened and closed while the vehicle was out of reach.
      - alert: VehicleAlarmMissed
        expr: |
          flightwatch_alerts_total{severity!="info"}
            > last_over_time(flightwatch_alerts_total[2h] offset 5m)
          unless on (job, instance)
            last_over_time(flightwatch_alert_active{severity!="info", subsystem!="link"}[10m])
        annotations:
          summary: "{{ $labels.vehicle }} had an alarm that ended before any scrape saw it"
          description: "The evidence is at http://{{ $labels.instance }}/"

      # A failed scrape leaves no flightwatch_armed behind, so this looks back for the last one.
      - alert: VehicleQuietWhileArmed
        expr: |
          last_over_time(flightwatch_armed[2h]) == 1
          and on (job, instance) (up{job="flightwatch"} == 0 or flightwatch_link_up == 0)
        for: 10s
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.vehicle }} went quiet while armed"

      - alert: VehicleNotWatchedInFlight
        expr: |
          flightwatch_state{state="not_watching"} == 1
          and on (job, instance) flightwatch_airborne == 1
          and on (job, instance) flightwatch_link_up == 1
        for: 15s
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.vehicle }} is flying, and nothing of it is watched"

      - alert: VehiclePartlyWatchedInFlight
        expr: |
          flightwatch_state{state="partial"} == 1
          and on (job, instance) flightwatch_airborne == 1
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.vehicle }} is flying, and only part of it is watched"
          description: "The reason and the remedy are at http://{{ $labels.instance }}/"

      - alert: SubsystemNoLongerWatched
        expr: |
          flightwatch_coverage == 0 and max_over_time(flightwatch_coverage[10m]) > 0
          and on (job, instance) flightwatch_airborne == 1
          and on (job, instance) flightwatch_link_up == 1
        for: 30s
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.vehicle }}: {{ $labels.subsystem }} is no longer watched"

      - alert: VehicleNeedsInspection
        expr: flightwatch_health_findings > 0
        labels:
          severity: warning
        annotations:
          summary: "Inspect {{ $labels.vehicle }}: {{ $labels.vital }} has moved away from its earlier flights"
          description: "The trend is at http://{{ $labels.instance }}/"

      - alert: TelemetryLossy
        expr: |
          rate(flightwatch_link_lost_messages_total[1m])
          / (rate(flightwatch_link_lost_messages_total[1m]) + rate(flightwatch_link_messages_total[1m])) > 0.2
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.vehicle }} loses {{ $value | humanizePercentage }} of its telemetry"

  - name: flightwatch-service
    rules:
      - alert: DetectionStopped
        expr: flightwatch_engine_up == 0
        for: 15s
        labels:
          severity: critical
        annotations:
          summary: "Detection is not running on {{ $labels.vehicle }}"

      - alert: ScoringBehind
        expr: flightwatch_scoring_lag_seconds > 1 or increase(flightwatch_scoring_skipped_total[1m]) > 0
        for: 30s
        labels:
          severity: warning
        annotations:
          summary: "Scoring on {{ $labels.vehicle }} cannot keep up with its telemetry"

      - alert: ServiceProblem
        expr: flightwatch_problem == 1
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "flightwatch on {{ $labels.vehicle }} has a problem: {{ $labels.name }}"
          description: "The cause is at http://{{ $labels.instance }}/status"
