# With no spec.confirm, it shows its plan in its status and waits for approval.
apiVersion: refloat.dev/v1alpha1
kind: EtcdRestore
metadata: { name: back-to-monday }
spec:
  clusterRef: { kind: EtcdCluster, name: main }
  snapshot: monday
