apiVersion: refloat.dev/v1alpha1
kind: ClusterPlugin
metadata: { name: apps }
spec:
  clusterRef: { kind: HostedCluster, name: team-a }
  manifests: |
    apiVersion: v1
    kind: Namespace
    metadata: { name: apps }
---
# Into every cluster with this label, also those that come later, two at a time.
apiVersion: refloat.dev/v1alpha1
kind: MultiClusterPlugin
metadata: { name: monitoring }
spec:
  clusterSelector: { matchLabels: { stage: production } }
  batchSize: 2
  helm:
    chart: oci://registry.example.com/charts/monitoring
    version: 1.4.0
    namespace: monitoring
    values: |
      retention: 7d
