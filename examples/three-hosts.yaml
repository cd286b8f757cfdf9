# Three members behind a jump host, with etcd's own authentication on.
# As items of one list, the documents can share an anchor.
- apiVersion: refloat.dev/v1alpha1
  kind: Host
  metadata: { name: etcd-1, labels: { role: etcd } }
  spec:
    address: 10.77.0.11
    ssh: &ssh
      user: ops
      privateKey: { file: ~/.ssh/id_ed25519 }
      jump: [{ address: 10.77.0.10, user: ops }]

- apiVersion: refloat.dev/v1alpha1
  kind: Host
  metadata: { name: etcd-2, labels: { role: etcd } }
  spec: { address: 10.77.0.12, ssh: *ssh }

- apiVersion: refloat.dev/v1alpha1
  kind: Host
  metadata: { name: etcd-3, labels: { role: etcd } }
  spec:
    address: 10.77.0.13
    ssh: { <<: *ssh, port: 2222 }

- apiVersion: refloat.dev/v1alpha1
  kind: EtcdCluster
  metadata: { name: main }
  spec:
    hostSelector: { matchLabels: { role: etcd } }
    client:
      username: root
      password: { env: ETCD_ROOT_PASSWORD }
    backup:
      store: { path: ./backups }
    setAside: { keep: 2, minAge: 7d }
    timeouts: { start: 10m }
