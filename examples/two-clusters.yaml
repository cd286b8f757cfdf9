# A host that runs two etcd clusters, as Kubespray does when events have their own.
# Commands then take the cluster's name: refloat status events
apiVersion: refloat.dev/v1alpha1
kind: Host
metadata: { name: etcd-1, labels: { role: etcd } }
spec:
  address: 10.77.0.11
  ssh: { user: ops }
---
apiVersion: refloat.dev/v1alpha1
kind: EtcdCluster
metadata: { name: main }
spec:
  hostSelector: { matchLabels: { role: etcd } }
  etcd: { unit: etcd.service }
  backup:
    store: { path: ./backups/main }
---
apiVersion: refloat.dev/v1alpha1
kind: EtcdCluster
metadata: { name: events }
spec:
  hostSelector: { matchLabels: { role: etcd } }
  etcd: { unit: etcd-events.service }
  stateDir: /var/lib/refloat-events
  backup:
    store: { path: ./backups/events }
