# Sample alerts on the metrics of `refloat worker --metrics`, scraped as the job "refloat". See docs/alerts.md.
# The ages suit a daily backup and a weekly drill: change them to suit your schedules.
groups:
  - name: refloat-backups
    rules:
      - alert: RefloatBackupStale
        expr: min by (cluster) (refloat_backup_age_seconds) > 26 * 3600
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.cluster }} has no good snapshot from the last 26 hours.'
          description: Run `refloat snapshot save`, then see `refloat ops list` for why the schedule did not.
      - alert: RefloatBackupIncomplete
        expr: min by (cluster) (refloat_backup_complete_age_seconds) > 26 * 3600
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'No snapshot of {{ $labels.cluster }} from the last 26 hours has all that a rebuild on other hosts needs.'
          description: Run `refloat snapshot save`, which says what it lacks, and see `refloat snapshot list`.
      - alert: RefloatBackupsUnwatched
        expr: absent(refloat_backup_age_seconds)
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: No worker reports on any cluster's backups, so their alerts are silent.
          description: Run `refloat apply` with the worker's Temporal and queue, or give the worker `-f FILE`.
      - alert: RefloatBackupsVanished
        # It ends after a week. Silence it for a cluster that was deleted on purpose.
        expr: |
          count by (cluster) (count_over_time(refloat_backup_age_seconds[7d]))
          unless count by (cluster) (refloat_backup_age_seconds)
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: 'No worker reports on the backups of {{ $labels.cluster }} any more.'
          description: Its schedules may be gone, or on another queue. Run `refloat apply`.
      - alert: RefloatDrillFailed
        expr: max by (cluster) (refloat_drill_failed) == 1
        labels: { severity: critical }
        annotations:
          summary: 'The last drill of {{ $labels.cluster }} failed.'
          description: See `refloat snapshot list`. Then run `refloat snapshot save` and `refloat snapshot drill`.
      - alert: RefloatDrillStale
        expr: min by (cluster) (refloat_drill_age_seconds) > 8 * 86400
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: 'No snapshot of {{ $labels.cluster }} has passed a drill in 8 days.'
          description: Run `refloat snapshot drill`, and schedule it.
      - alert: RefloatStoreUnreadable
        expr: refloat_store_readable == 0
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} cannot read the store of {{ $labels.cluster }}.'
          description: The worker's log has the cause, and so does `refloat snapshot list`.

  - name: refloat-workers
    rules:
      - alert: RefloatOperationFailed
        # It ends after a day, or once an operation of that kind succeeds.
        expr: |
          max by (cluster, kind) (refloat_operation_timestamp_seconds{outcome=~"failed|stopped|refused"}) > time() - 86400
          unless
          max by (cluster, kind) (refloat_operation_timestamp_seconds{outcome="done"})
            > max by (cluster, kind) (refloat_operation_timestamp_seconds{outcome=~"failed|stopped|refused"})
        labels: { severity: warning }
        annotations:
          summary: 'The last {{ $labels.kind }} of {{ $labels.cluster }} did not succeed.'
          description: See `refloat ops list`.
      - alert: RefloatWorkerDown
        expr: up{job="refloat"} == 0 or absent(up{job="refloat"})
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: A Refloat worker cannot be scraped. With none, nothing scheduled runs and the other alerts are silent.
          description: See `systemctl status refloat-worker`.
      - alert: RefloatClustersUnknown
        expr: refloat_source_readable == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} cannot read its clusters from the {{ $labels.source }}.'
          description: The worker's log has the cause.

  - name: refloat-health
    rules:
      - alert: RefloatClusterDown
        expr: max by (cluster, state) (refloat_cluster_health{state=~"down|unknown"}) == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: 'The state of {{ $labels.cluster }} is {{ $labels.state }}.'
          description: Run `refloat status` for the least destructive fix.
      - alert: RefloatClusterProblem
        expr: max by (cluster, code) (refloat_health_problems) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.cluster }} has {{ $labels.code }}.'
          description: Run `refloat status` for the least destructive fix.
      - alert: RefloatChecksStopped
        expr: time() - max by (cluster) (refloat_health_check_timestamp_seconds) > 2 * 3600
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.cluster }} has not been checked for two hours.'
          description: Run `refloat apply`, which says whether its schedule is paused.
