# RKE2. For k3s, change only the distribution.
# Every server has one label, whether it runs etcd, the API or both: discovery tells them apart.
apiVersion: refloat.dev/v1alpha1
kind: Host
metadata: { name: server-1, labels: { role: control-plane } }
spec: { address: 10.77.0.11, ssh: { user: ops } }
---
apiVersion: refloat.dev/v1alpha1
kind: Host
metadata: { name: server-2, labels: { role: control-plane } }
spec: { address: 10.77.0.12, ssh: { user: ops } }
---
apiVersion: refloat.dev/v1alpha1
kind: Host
metadata: { name: server-3, labels: { role: control-plane } }
spec: { address: 10.77.0.13, ssh: { user: ops } }
---
apiVersion: refloat.dev/v1alpha1
kind: Host
metadata: { name: agent-1, labels: { role: worker } }
spec: { address: 10.77.0.21, ssh: { user: ops } }
---
apiVersion: refloat.dev/v1alpha1
kind: Cluster
metadata: { name: main }
spec:
  distribution: rke2
  controlPlane:
    hostSelector: { matchLabels: { role: control-plane } }
  workers:
    - name: workers
      hostSelector: { matchLabels: { role: worker } }
  backup:
    store: { path: ./backups }
