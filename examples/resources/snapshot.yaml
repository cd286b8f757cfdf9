apiVersion: refloat.dev/v1alpha1
kind: EtcdSnapshot
metadata: { name: monday }
spec:
  clusterRef: { kind: EtcdCluster, name: main }
