# An etcd that an ordinary account runs from a script, with no systemd and no root.
apiVersion: refloat.dev/v1alpha1
kind: Host
metadata: { name: etcd-1, labels: { role: etcd } }
spec:
  address: 10.77.0.11
  ssh: { user: kv, become: none }
---
apiVersion: refloat.dev/v1alpha1
kind: EtcdCluster
metadata: { name: main }
spec:
  hostSelector: { matchLabels: { role: etcd } }
  stateDir: /home/kv/refloat
  etcd:
    start: /home/kv/bin/etcd-service start
    stop: /home/kv/bin/etcd-service stop
    logFile: /home/kv/etcd.log
    configFile: /home/kv/etcd.yaml
    binary: /home/kv/bin/etcd
  backup:
    store: { path: ./backups }
