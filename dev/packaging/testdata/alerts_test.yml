# For `promtool test rules`. Each case lists every alert that fires, so none may fire beside them.
rule_files: [../alerts.yml]
tests:
  - name: a daily run that is healthy, with rows that wait for their window
    interval: 1m
    input_series:
      - { series: 'up{job="fccimport",instance="a"}', values: 1x800 }
      - { series: 'fccimport_control_up{instance="a"}', values: 1x800 }
      - { series: 'fccimport_throttle_paused{instance="a"}', values: 1x600 0x200 }
      - { series: 'fccimport_state{kind="SPEED",state="COMPLETED"}', values: 1x800 }
      - { series: 'fccimport_state{kind="SPEED",state="FAILED"}', values: 0x800 }
      - { series: 'fccimport_state{kind="LATENCY",state="IDLE"}', values: 1x800 }
      - { series: 'fccimport_last_error{kind="LATENCY"}', values: 0x800 }
      - { series: 'fccimport_holder_silent{kind="SPEED"}', values: 0x800 }
      - { series: 'fccimport_retries_total{kind="SPEED"}', values: 0x780 3x20 }
      - { series: 'fccimport_watermark_age_seconds{kind="SPEED"}', values: 172800+60x800 }
      - { series: 'fccimport_source_newest_age_seconds{kind="SPEED"}', values: 86400+60x800 }
      - { series: 'fccimport_task_failed{kind="SPEED",task="verification"}', values: 1x700 0x100 }
      - { series: 'fccimport_task_failed{kind="SPEED",task="archive"}', values: 0x800 }
      - { series: 'fccimport_task_aborted{kind="SPEED",task="verification"}', values: 1x800 }
      - { series: 'fccimport_task_running{kind="SPEED",task="verification"}', values: 1x800 }
      - { series: 'fccimport_rows_owed{kind="SPEED"}', values: 7x800 }
      - { series: 'fccimport_rows_owed_waiting{kind="SPEED"}', values: 7x800 }
    promql_expr_test:
      - { expr: &firing 'count by (alertname, kind) (ALERTS{alertstate="firing"})', eval_time: 13h, exp_samples: [] }

  - name: an instance is down, and another has lost the control database
    interval: 1m
    input_series:
      - { series: 'up{job="fccimport",instance="a"}', values: 0x10 }
      - { series: 'fccimport_control_up{instance="b"}', values: 0x10 }
    promql_expr_test:
      - { expr: *firing, eval_time: 4m, exp_samples: [] }
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - { labels: '{alertname="FccImportDown"}', value: 1 }
          - { labels: '{alertname="FccImportControlDatabaseDown"}', value: 1 }

  - name: two instances report one failed kind and one that was interrupted
    interval: 1m
    input_series:
      - { series: 'fccimport_state{instance="a",kind="SPEED",state="FAILED"}', values: 1x20 }
      - { series: 'fccimport_state{instance="b",kind="SPEED",state="FAILED"}', values: 1x20 }
      - { series: 'fccimport_last_error{instance="a",kind="SPEED"}', values: 1x20 }
      - { series: 'fccimport_state{instance="a",kind="LATENCY",state="IDLE"}', values: 1x20 }
      - { series: 'fccimport_last_error{instance="a",kind="LATENCY"}', values: 1x20 }
    promql_expr_test:
      - expr: *firing
        eval_time: 16m
        exp_samples:
          - { labels: '{alertname="FccImportFailed",kind="SPEED"}', value: 1 }
          - { labels: '{alertname="FccImportInterrupted",kind="LATENCY"}', value: 1 }

  - name: one holder is unresponsive, and the other only retries
    interval: 1m
    input_series:
      - { series: 'fccimport_holder_silent{kind="SPEED"}', values: 1x40 }
      - { series: 'fccimport_last_progress_age_seconds{kind="LATENCY"}', values: 0+60x40 }
      - { series: 'fccimport_retries_total{kind="LATENCY"}', values: 0+5x40 }
    promql_expr_test:
      - expr: *firing
        eval_time: 31m
        exp_samples:
          - { labels: '{alertname="FccImportHolderSilent",kind="SPEED"}', value: 1 }
          - { labels: '{alertname="FccImportNoProgress",kind="LATENCY"}', value: 1 }
          - { labels: '{alertname="FccImportRetrying",kind="LATENCY"}', value: 1 }

  - name: a forgotten pause, a stalled replica, and rows that a backfill could take
    interval: 1m
    input_series:
      - { series: fccimport_throttle_paused, values: 1x800 }
      - { series: 'fccimport_watermark_age_seconds{kind="SPEED"}', values: 345600+60x800 }
      - { series: 'fccimport_source_newest_age_seconds{kind="LATENCY"}', values: 259200+60x800 }
      - { series: 'fccimport_rows_owed{kind="LATENCY"}', values: 8x800 }
      - { series: 'fccimport_rows_owed_waiting{kind="LATENCY"}', values: 7x800 }
    promql_expr_test:
      - expr: *firing
        eval_time: 13h
        exp_samples:
          - { labels: '{alertname="FccImportPaused"}', value: 1 }
          - { labels: '{alertname="FccImportBehind",kind="SPEED"}', value: 1 }
          - { labels: '{alertname="FccImportSourceStalled",kind="LATENCY"}', value: 1 }
          - { labels: '{alertname="FccImportRowsOwed",kind="LATENCY"}', value: 1 }

  - name: one kind is not exact; the other has a failed archive update and a killed verification
    interval: 1m
    input_series:
      - { series: 'fccimport_task_failed{instance="a",kind="SPEED",task="verification"}', values: 1x70 }
      - { series: 'fccimport_task_failed{instance="b",kind="SPEED",task="verification"}', values: 1x70 }
      - { series: 'fccimport_task_failed{kind="LATENCY",task="archive"}', values: 1x70 }
      - { series: 'fccimport_task_aborted{kind="LATENCY",task="verification"}', values: 1x70 }
      - { series: 'fccimport_task_running{kind="LATENCY",task="verification"}', values: 0x70 }
    promql_expr_test:
      - expr: *firing
        eval_time: 61m
        exp_samples:
          - { labels: '{alertname="FccImportNotExact",kind="SPEED"}', value: 1 }
          - { labels: '{alertname="FccImportArchiveFailed",kind="LATENCY"}', value: 1 }
          - { labels: '{alertname="FccImportTaskAborted",kind="LATENCY"}', value: 1 }
