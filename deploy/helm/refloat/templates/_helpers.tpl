{{- define "refloat.name" -}}
{{- ternary .Release.Name (printf "%s-refloat" .Release.Name) (contains "refloat" .Release.Name) | replace "." "-" | trunc 50 | trimSuffix "-" -}}
{{- end -}}

{{- define "refloat.selector" -}}
app.kubernetes.io/name: refloat
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "refloat.labels" -}}
{{ include "refloat.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{- define "refloat.subjects" -}}
subjects:
  - kind: ServiceAccount
    name: {{ include "refloat.name" . }}
    namespace: {{ .Release.Namespace | quote }}
{{- end -}}

{{/* What it needs in each namespace that it watches. */}}
{{- define "refloat.rules" -}}
rules:
  - apiGroups: [refloat.dev]
    resources: [hosts, etcdclusters, clusters, hostedclusters, clusterplugins, multiclusterplugins, etcdsnapshots, etcdrestores]
    verbs: [list, watch, patch]
  - apiGroups: [refloat.dev]
    resources:
      - etcdclusters/status
      - clusters/status
      - hostedclusters/status
      - clusterplugins/status
      - multiclusterplugins/status
      - etcdsnapshots/status
      - etcdrestores/status
    verbs: [patch]
  - apiGroups: [refloat.dev]
    resources: [etcdsnapshots]
    verbs: [create, delete]
  - apiGroups: ['']
    resources: [secrets]
    verbs: [get, list, watch, create, patch]
  - apiGroups: ['']
    resources: [events]
    verbs: [create]
  {{- if .Values.runsPods }}
  - apiGroups: ['']
    resources: [secrets]
    verbs: [update, delete]
  - apiGroups: ['']
    resources: [configmaps]
    verbs: [get, create, update, delete]
  - apiGroups: ['']
    resources: [services]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [apps]
    resources: [deployments, statefulsets]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, create, delete]
  - apiGroups: ['']
    resources: [persistentvolumeclaims, pods]
    verbs: [list, delete]
  {{- if not .Values.namespaces }}
  - apiGroups: ['']
    resources: [nodes]
    verbs: [list]
  {{- end }}
  - apiGroups: ['']
    resources: [pods/log]
    verbs: [get]
  - apiGroups: ['']
    resources: [pods/portforward]
    verbs: [get, create]
  {{- end }}
{{- end -}}
