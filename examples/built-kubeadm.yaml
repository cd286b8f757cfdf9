# A Kubernetes cluster that `refloat apply` builds on blank hosts. `refloat hardware import` writes such Hosts.
apiVersion: refloat.dev/v1alpha1
kind: Host
metadata: { name: cp-1, labels: { role: control-plane } }
spec: { address: 10.77.0.11, ssh: { user: ops } }
---
apiVersion: refloat.dev/v1alpha1
kind: Host
metadata: { name: worker-1, labels: { role: worker } }
spec: { address: 10.77.0.12, ssh: { user: ops } }
---
apiVersion: refloat.dev/v1alpha1
kind: Cluster
metadata: { name: main }
spec:
  distribution: kubeadm
  version: '1.33.4'
  controlPlane:
    # For three, add Hosts, and an endpoint that a load balancer serves.
    hostSelector: { matchLabels: { role: control-plane } }
  workers:
    - name: general
      hostSelector: { matchLabels: { role: worker } }
      labels: { node-role.kubernetes.io/worker: '' }
  network:
    pods: 10.244.0.0/16
    # The Nodes are Ready once there is one: cni: { manifests: [{ file: ./cni.yaml }] }
  kubeadm:
    patches:
      - |
        kind: KubeletConfiguration
        maxPods: 200
  backup: { store: { path: ./backups } }
