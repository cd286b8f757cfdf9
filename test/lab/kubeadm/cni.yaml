# The lab's pod network: each node has a bridge, whose range follows from its address, and routes to the others'.
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: lab-cni, namespace: kube-system }
spec:
  selector: { matchLabels: { app: lab-cni } }
  template:
    metadata: { labels: { app: lab-cni } }
    spec:
      hostNetwork: true
      tolerations: [{ operator: Exists }]
      volumes: [{ name: settings, hostPath: { path: /etc/cni/net.d, type: DirectoryOrCreate } }]
      containers:
        - name: main
          image: images.invalid/pause:3.10
          securityContext: { capabilities: { add: [NET_ADMIN] } }
          volumeMounts: [{ name: settings, mountPath: /settings }]
          env: [{ name: ADDRESS, valueFrom: { fieldRef: { fieldPath: status.hostIP } } }]
          command:
            - sh
            - -ec
            - |
              own=${ADDRESS##*.}
              for other in 11 12 13 14 15 16 17 18 19; do
                [ $other = $own ] || busybox ip route replace 10.244.$other.0/24 via 10.77.0.$other
              done
              echo '{"cniVersion": "0.4.0", "name": "lab", "plugins": [{"type": "bridge", "bridge": "cni0",
                "isDefaultGateway": true, "ipam": {"type": "host-local", "subnet": "10.244.'$own'.0/24"}}]}' >/settings/draft
              busybox mv /settings/draft /settings/10-lab.conflist
              exec pause
---
# The lab's CoreDNS is older than an option in kubeadm's own Corefile.
apiVersion: v1
kind: ConfigMap
metadata: { name: coredns, namespace: kube-system }
data:
  Corefile: |
    .:53 {
        health
        ready
        kubernetes cluster.local in-addr.arpa ip6.arpa
        reload 2s
    }
