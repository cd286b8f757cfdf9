# For kubectl: builds etcd on three blank hosts. See docs/resources.md.
apiVersion: refloat.dev/v1alpha1
kind: Host
metadata: { name: etcd-1, labels: { role: etcd } }
spec:
  address: 10.0.0.11
  ssh:
    user: ops
    privateKey: { secretRef: { name: ssh, key: id_ed25519 } }
    knownHosts: { secretRef: { name: ssh, key: known_hosts } }
---
apiVersion: refloat.dev/v1alpha1
kind: Host
metadata: { name: etcd-2, labels: { role: etcd } }
spec:
  address: 10.0.0.12
  ssh:
    user: ops
    privateKey: { secretRef: { name: ssh, key: id_ed25519 } }
    knownHosts: { secretRef: { name: ssh, key: known_hosts } }
---
apiVersion: refloat.dev/v1alpha1
kind: Host
metadata: { name: etcd-3, labels: { role: etcd } }
spec:
  address: 10.0.0.13
  ssh:
    user: ops
    privateKey: { secretRef: { name: ssh, key: id_ed25519 } }
    knownHosts: { secretRef: { name: ssh, key: known_hosts } }
---
apiVersion: refloat.dev/v1alpha1
kind: EtcdCluster
metadata: { name: main }
spec:
  version: '3.5.16'
  replicas: 3
  hostSelector: { matchLabels: { role: etcd } }
  backup:
    store: { path: backups } # below the controller's --folder-root; or s3, with its keys in a Secret
    schedule: '0 * * * *'
    keep: { last: 24, daily: 7 }
