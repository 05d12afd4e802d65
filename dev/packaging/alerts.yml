# Sample Prometheus rules. They assume a scrape job named fccimport.
# Every instance reports the same state, so `max by (kind)` gives one alert for all of them.
groups:
  - name: fccimport
    rules:
      - alert: FccImportDown
        expr: up{job="fccimport"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "fccimport on {{ $labels.instance }} does not answer."

      - alert: FccImportControlDatabaseDown
        expr: fccimport_control_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot read the control database. Run `fccimport check`."

      - alert: FccImportFailed
        expr: max by (kind) (fccimport_state{state="FAILED"}) == 1
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.kind }} import failed. `fccimport status` says what to fix."

      - alert: FccImportInterrupted
        expr: max by (kind) (fccimport_last_error) == 1 and max by (kind) (fccimport_state{state="IDLE"}) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.kind }} import was interrupted by a database outage. It does not resume automatically: start it again."

      - alert: FccImportHolderSilent
        expr: max by (kind) (fccimport_holder_silent) == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "The process that ran the {{ $labels.kind }} import sends no heartbeats. `fccimport run` takes over once its claim has expired."

      # A throttle query for business hours delays an import for longer: raise the limit to match.
      - alert: FccImportNoProgress
        expr: max by (kind) (fccimport_last_progress_age_seconds) > 1800
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.kind }} import has made no progress for {{ $value | humanizeDuration }}. `fccimport status` says what it waits for."

      - alert: FccImportPaused
        expr: max(fccimport_throttle_paused) == 1
        for: 12h
        labels: {severity: warning}
        annotations:
          summary: "Reading the source has been paused for 12 hours. `fccimport throttle --resume` ends the pause."

      - alert: FccImportRetrying
        expr: sum by (kind) (increase(fccimport_retries_total[15m])) > 10
        labels: {severity: info}
        annotations:
          summary: "The {{ $labels.kind }} import keeps retrying after lost connections or overload."

      # A daily import keeps the watermark one to three days old. Drop these two rules after a one-off import.
      - alert: FccImportBehind
        expr: max by (kind) (fccimport_watermark_age_seconds) > 4 * 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.kind }} watermark is {{ $value | humanizeDuration }} old."

      - alert: FccImportSourceStalled
        expr: max by (kind) (fccimport_source_newest_age_seconds) > 3 * 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The newest {{ $labels.kind }} result seen in the source is {{ $value | humanizeDuration }} old. Has its replica stalled?"

      - alert: FccImportRowsOwed
        expr: max by (kind) (fccimport_rows_owed - fccimport_rows_owed_waiting) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.kind }} backlog has {{ $value }} rows. `fccimport run` imports them, unless `fccimport status` says that they cannot be stored."

      - alert: FccImportNotExact
        expr: max by (kind) (fccimport_task_failed{task="verification"}) == 1
        labels: {severity: critical}
        annotations:
          summary: "A verification found the {{ $labels.kind }} copy not exact. `fccimport verify` lists the differences."

      - alert: FccImportArchiveFailed
        expr: max by (kind) (fccimport_task_failed{task="archive"}) == 1
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.kind }} archive could not be updated. Do not purge the source; `fccimport status` has the cause."

      - alert: FccImportTaskAborted
        expr: max by (kind, task) (fccimport_task_aborted) == 1 and max by (kind, task) (fccimport_task_running) == 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The last {{ $labels.kind }} {{ $labels.task }} task ended without a result. `fccimport status` has the cause."
