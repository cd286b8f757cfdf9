# An etcd cluster that `refloat apply` builds on blank hosts: three members, and a spare for rollouts and heals.
apiVersion: refloat.dev/v1alpha1
kind: Host
metadata: { name: etcd-1, labels: { role: etcd } }
spec: { address: 10.77.0.11, failureDomain: rack-a, ssh: { user: ops } }
---
apiVersion: refloat.dev/v1alpha1
kind: Host
metadata: { name: etcd-2, labels: { role: etcd } }
spec: { address: 10.77.0.12, failureDomain: rack-b, ssh: { user: ops } }
---
apiVersion: refloat.dev/v1alpha1
kind: Host
metadata: { name: etcd-3, labels: { role: etcd } }
spec: { address: 10.77.0.13, failureDomain: rack-c, ssh: { user: ops } }
---
apiVersion: refloat.dev/v1alpha1
kind: Host
metadata: { name: etcd-4, labels: { role: etcd } }
spec: { address: 10.77.0.14, failureDomain: rack-d, ssh: { user: ops } }
---
apiVersion: refloat.dev/v1alpha1
kind: EtcdCluster
metadata: { name: main }
spec:
  hostSelector: { matchLabels: { role: etcd } }
  version: '3.5.16'
  replicas: 3
  # With no network: artifacts: { path: ./artifacts }
  extraArgs: { quota-backend-bytes: '8589934592', auto-compaction-retention: 1h }
  autoHeal: true
  backup:
    store: { path: ./backups }
    schedule: '0 * * * *'
    keep: { last: 24, daily: 7 }
