# kubeadm with stacked etcd, behind a load balancer.
apiVersion: refloat.dev/v1alpha1
kind: Host
metadata: { name: cp-1, labels: { role: control-plane } }
spec: { address: 10.77.0.11, ssh: { user: ops } }
---
apiVersion: refloat.dev/v1alpha1
kind: Host
metadata: { name: cp-2, labels: { role: control-plane } }
spec: { address: 10.77.0.12, ssh: { user: ops } }
---
apiVersion: refloat.dev/v1alpha1
kind: Host
metadata: { name: cp-3, labels: { role: control-plane } }
spec: { address: 10.77.0.13, ssh: { user: ops } }
---
apiVersion: refloat.dev/v1alpha1
kind: Host
metadata: { name: worker-1, labels: { role: worker } }
spec: { address: 10.77.0.21, ssh: { user: ops } }
---
apiVersion: refloat.dev/v1alpha1
kind: Cluster
metadata: { name: main }
spec:
  distribution: kubeadm
  controlPlane:
    hostSelector: { matchLabels: { role: control-plane } }
    endpoint: 10.77.0.100:6443
  workers:
    - name: workers
      hostSelector: { matchLabels: { role: worker } }
  backup:
    store: { path: ./backups }
