# Hourly, encrypted backups to S3. `refloat apply` sets the schedule, and `refloat worker` runs it.
apiVersion: refloat.dev/v1alpha1
kind: Host
metadata: { name: etcd-1, labels: { role: etcd } }
spec: { address: 10.77.0.11 }
---
apiVersion: refloat.dev/v1alpha1
kind: Host
metadata: { name: etcd-2, labels: { role: etcd } }
spec: { address: 10.77.0.12 }
---
apiVersion: refloat.dev/v1alpha1
kind: Host
metadata: { name: etcd-3, labels: { role: etcd } }
spec: { address: 10.77.0.13 }
---
apiVersion: refloat.dev/v1alpha1
kind: EtcdCluster
metadata: { name: main }
spec:
  hostSelector: { matchLabels: { role: etcd } }
  backup:
    store:
      s3:
        bucket: backups
        prefix: etcd
        endpoint: https://s3.example.com:9000 # leave it out for AWS
        accessKeyId: { env: BACKUP_ACCESS_KEY_ID } # in the worker's environment
        secretAccessKey: { env: BACKUP_SECRET_ACCESS_KEY }
    compression: gzip
    encryption:
      identity: { file: ./age.key } # from age-keygen; keep a copy away from this site
    schedule: '15 * * * *'
    timeZone: Europe/Berlin
    keep: { last: 24, daily: 7, weekly: 4, monthly: 12 }
