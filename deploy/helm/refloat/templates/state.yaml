{{- if not .Values.temporal.address }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ include "refloat.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "refloat.labels" . | nindent 4 }}
  annotations:
    # It holds the schedules, and any operation in flight.
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.state.storageClass }}
  storageClassName: {{ . | quote }}
  {{- end }}
  resources:
    requests: { storage: {{ .Values.state.size | quote }} }
{{- end }}
