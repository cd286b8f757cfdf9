# A control plane as pods, with its own etcd. Hosts labelled pool: team-a join it as workers.
apiVersion: refloat.dev/v1alpha1
kind: HostedCluster
metadata: { name: team-a, labels: { stage: production } }
spec:
  version: '1.33.4'
  etcd: { replicas: 3 }
  apiServer: { replicas: 2, service: NodePort }
  workers:
    - name: pool
      hostSelector: { matchLabels: { pool: team-a } }
