# docs/controller.md explains these.

# No image is published. Build one from the Dockerfile.
image:
  repository: refloat
  tag: '' # the chart's appVersion
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Each is a worker, and one leads. More than one needs temporal.address.
replicas: 1

# The namespaces to watch. With none it watches all, and may then read every Secret.
namespaces: []
# Watch only the resources whose label refloat.dev/watch-filter has this value.
watchFilter: ''
# With false it may start no pod, and so serves no HostedCluster, and no plugin that is a Job or a chart.
runsPods: true
maxOperations: 10
monitorInterval: 1m
extraArgs: []
extraEnv: []

temporal:
  # HOST:PORT. Without it the pod runs a Temporal server of its own, on the volume below.
  address: ''
  namespace: default
  # Where each status links to.
  ui: ''
  # A Secret with tls.crt, tls.key and ca.crt.
  tlsSecret: ''
  # A Secret with the key api-key.
  apiKeySecret: ''

# Holds downloads, and snapshots while they are restored: allow three times the largest. With the embedded server it
# also holds that server's database, and is a PersistentVolumeClaim that outlives the release.
state:
  size: 20Gi
  storageClass: ''

# A claim that every replica can mount. Resources may name folders below its NAMESPACE/. Without it they use S3 and URLs.
folders:
  existingClaim: ''

resources:
  requests: { cpu: 200m, memory: 512Mi }
  limits: { memory: 1536Mi }
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
