# For `promtool test rules`. Each case lists every alert that fires.
rule_files: [../../deploy/prometheus/rules.yml]
evaluation_interval: 10s
tests:
  - name: silence matters only while armed
    interval: 10s
    input_series:
      - {series: 'up{job="flightwatch", instance="out-of-range"}', values: 1 1 0x100}
      - {series: 'flightwatch_armed{job="flightwatch", instance="out-of-range"}', values: 1 1 stale}
      - {series: 'up{job="flightwatch", instance="switched-off"}', values: 1 1 0x100}
      - {series: 'flightwatch_armed{job="flightwatch", instance="switched-off"}', values: 1 0 stale}
      - {series: 'flightwatch_link_up{job="flightwatch", instance="unplugged"}', values: 1 1 0x100}
      - {series: 'flightwatch_armed{job="flightwatch", instance="unplugged"}', values: 1x100}
      - {series: 'up{job="flightwatch", instance="flying"}', values: 1x100}
      - {series: 'flightwatch_armed{job="flightwatch", instance="flying"}', values: 1x100}
    promql_expr_test:
      - expr: &firing count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="VehicleQuietWhileArmed", instance="out-of-range"}', value: 1}
          - {labels: '{alertname="VehicleQuietWhileArmed", instance="unplugged"}', value: 1}

  - name: an alarm is reported once, seen or not
    interval: 1m
    input_series:
      - {series: 'flightwatch_alerts_total{instance="unseen", severity="warning"}', values: 0 0 _x18 1 1}
      - {series: 'flightwatch_alerts_total{instance="seen", severity="warning"}', values: 0x19 1 1}
      - {series: 'flightwatch_alert_active{instance="seen", severity="warning", subsystem="gps"}', values: _x20 1 1}
      - {series: 'flightwatch_alert_active{instance="radio", severity="warning", subsystem="link"}', values: 1x21}
      - {series: 'flightwatch_alert_active{instance="note", severity="info", subsystem="gps"}', values: 1x21}
    promql_expr_test:
      - expr: *firing
        eval_time: 21m
        exp_samples:
          - {labels: '{alertname="VehicleAlarmMissed", instance="unseen"}', value: 1}
          - {labels: '{alertname="VehicleAlarm", instance="seen"}', value: 1}

  - name: a service in trouble
    interval: 1m
    input_series:
      - {series: 'flightwatch_airborne{instance="a"}', values: 1x5}
      - {series: 'flightwatch_link_up{instance="a"}', values: 1x5}
      - {series: 'flightwatch_state{instance="a", state="not_watching"}', values: 0 1x4}
      - {series: 'flightwatch_coverage{instance="a", subsystem="gps"}', values: 1 0x4}
      - {series: 'flightwatch_coverage{instance="a", subsystem="power"}', values: 0x5}
      - {series: 'flightwatch_engine_up{instance="a"}', values: 1 0x4}
      - {series: 'flightwatch_scoring_lag_seconds{instance="a"}', values: 0 3x4}
      - {series: 'flightwatch_problem{instance="a", name="store"}', values: 1x5}
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples:
          - {labels: '{alertname="VehicleNotWatchedInFlight", instance="a"}', value: 1}
          - {labels: '{alertname="SubsystemNoLongerWatched", instance="a"}', value: 1}
          - {labels: '{alertname="DetectionStopped", instance="a"}', value: 1}
          - {labels: '{alertname="ScoringBehind", instance="a"}', value: 1}
          - {labels: '{alertname="ServiceProblem", instance="a"}', value: 1}

  - name: being partly watched matters only in the air
    interval: 1m
    input_series:
      - {series: 'flightwatch_state{instance="flying", state="partial"}', values: 1x5}
      - {series: 'flightwatch_airborne{instance="flying"}', values: 1x5}
      - {series: 'flightwatch_state{instance="parked", state="partial"}', values: 1x5}
      - {series: 'flightwatch_airborne{instance="parked"}', values: 0x5}
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples:
          - {labels: '{alertname="VehiclePartlyWatchedInFlight", instance="flying"}', value: 1}

  - name: a finding asks for an inspection
    interval: 1m
    input_series:
      - {series: 'flightwatch_health_findings{instance="a", subsystem="power", vital="battery_sag.1"}', values: 1x2}
    promql_expr_test:
      - expr: *firing
        eval_time: 1m
        exp_samples:
          - {labels: '{alertname="VehicleNeedsInspection", instance="a"}', value: 1}

  - name: loss of a third fires, and of a tenth does not
    interval: 10s
    input_series:
      - {series: 'flightwatch_link_messages_total{instance="a"}', values: 0+200x20}
      - {series: 'flightwatch_link_lost_messages_total{instance="a"}', values: 0+100x20}
      - {series: 'flightwatch_link_messages_total{instance="b"}', values: 0+900x20}
      - {series: 'flightwatch_link_lost_messages_total{instance="b"}', values: 0+100x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 3m
        exp_samples:
          - {labels: '{alertname="TelemetryLossy", instance="a"}', value: 1}
