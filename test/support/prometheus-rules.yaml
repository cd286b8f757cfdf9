# For `promtool test rules`.
rule_files: [../../deploy/prometheus/rules.yaml]
tests:
  - name: backups that stop, and a cluster that never had one
    interval: 1m
    input_series:
      - { series: 'refloat_backup_age_seconds{cluster="stopped"}', values: '93000+60x30' }
      - { series: 'refloat_backup_age_seconds{cluster="never"}', values: '+Inf+0x30' }
      - { series: 'refloat_backup_age_seconds{cluster="well"}', values: '0+60x30' }
    promql_expr_test:
      - expr: count by (cluster) (ALERTS{alertname="RefloatBackupStale", alertstate="firing"})
        eval_time: 9m
        exp_samples: [{ labels: '{cluster="never"}', value: 1 }]
      - expr: count by (cluster) (ALERTS{alertname="RefloatBackupStale", alertstate="firing"})
        eval_time: 20m
        exp_samples: [{ labels: '{cluster="never"}', value: 1 }, { labels: '{cluster="stopped"}', value: 1 }]

  - name: a first failure fires, until the next success
    interval: 1m
    input_series:
      - { series: 'refloat_operation_timestamp_seconds{cluster="a",kind="k",outcome="failed"}', values: '_ 60x9' }
      - { series: 'refloat_operation_timestamp_seconds{cluster="a",kind="k",outcome="done"}', values: '_x5 300x5' }
    promql_expr_test:
      - expr: count(ALERTS{alertname="RefloatOperationFailed"})
        eval_time: 2m
        exp_samples: [{ labels: '{}', value: 1 }]
      - expr: count(ALERTS{alertname="RefloatOperationFailed"})
        eval_time: 7m
        exp_samples: []

  - name: a worker that dies
    interval: 1m
    input_series:
      - { series: 'up{job="refloat"}', values: '1 1 0x10' }
    promql_expr_test:
      - expr: count(ALERTS{alertname="RefloatWorkerDown"})
        eval_time: 1m
        exp_samples: []
      - expr: count(ALERTS{alertname="RefloatWorkerDown", alertstate="firing"})
        eval_time: 8m
        exp_samples: [{ labels: '{}', value: 1 }]

  - name: no cluster is watched, and later one of two is lost
    interval: 1m
    input_series:
      - { series: 'refloat_backup_age_seconds{cluster="stays"}', values: '_x20 0x60' }
      - { series: 'refloat_backup_age_seconds{cluster="goes"}', values: '_x20 0x10 stale' }
    promql_expr_test:
      - expr: count by (alertname, cluster) (ALERTS{alertname=~"RefloatBackups.*", alertstate="firing"})
        eval_time: 18m
        exp_samples: [{ labels: '{alertname="RefloatBackupsUnwatched"}', value: 1 }]
      - expr: count by (alertname, cluster) (ALERTS{alertname=~"RefloatBackups.*", alertstate="firing"})
        eval_time: 35m
        exp_samples: []
      - expr: count by (alertname, cluster) (ALERTS{alertname=~"RefloatBackups.*", alertstate="firing"})
        eval_time: 60m
        exp_samples: [{ labels: '{alertname="RefloatBackupsVanished", cluster="goes"}', value: 1 }]

  - name: backups that go on, and lack something
    interval: 1m
    input_series:
      - { series: 'refloat_backup_complete_age_seconds{cluster="lacking"}', values: '+Inf+0x10' }
      - { series: 'refloat_backup_complete_age_seconds{cluster="well"}', values: '0+60x10' }
    promql_expr_test:
      - expr: count by (cluster) (ALERTS{alertname="RefloatBackupIncomplete", alertstate="firing"})
        eval_time: 9m
        exp_samples: [{ labels: '{cluster="lacking"}', value: 1 }]
