apiVersion: v1
kind: Service
metadata:
  name: {{ include "refloat.name" . }}-metrics
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "refloat.labels" . | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "refloat.selector" . | nindent 4 }}
  ports:
    - { name: metrics, port: 9464, targetPort: metrics }
