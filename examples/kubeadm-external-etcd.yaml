# kubeadm with an external etcd. Two members share a host with an API server, so etcd has a label of its own.
apiVersion: refloat.dev/v1alpha1
kind: Host
metadata: { name: cp-1, labels: { role: control-plane, etcd: member } }
spec: { address: 10.77.0.11, ssh: { user: ops } }
---
apiVersion: refloat.dev/v1alpha1
kind: Host
metadata: { name: cp-2, labels: { role: control-plane, etcd: member } }
spec: { address: 10.77.0.12, ssh: { user: ops } }
---
apiVersion: refloat.dev/v1alpha1
kind: Host
metadata: { name: etcd-3, labels: { role: etcd, etcd: member } }
spec: { address: 10.77.0.13, ssh: { user: ops } }
---
apiVersion: refloat.dev/v1alpha1
kind: Host
metadata: { name: worker-1, labels: { role: worker } }
spec: { address: 10.77.0.21, ssh: { user: ops } }
---
apiVersion: refloat.dev/v1alpha1
kind: EtcdCluster
metadata: { name: main-etcd }
spec:
  hostSelector: { matchLabels: { etcd: member } }
---
apiVersion: refloat.dev/v1alpha1
kind: Cluster
metadata: { name: main }
spec:
  distribution: kubeadm
  controlPlane:
    hostSelector: { matchLabels: { role: control-plane } }
  workers:
    - name: workers
      hostSelector: { matchLabels: { role: worker } }
  etcdRef: { name: main-etcd }
  backup:
    store: { path: ./backups }
