{{- $name := include "refloat.name" . -}}
{{- $temporal := .Values.temporal -}}
{{- if and (gt (int .Values.replicas) 1) (not $temporal.address) }}
{{- fail "More than one replica needs temporal.address: each would otherwise run a Temporal server of its own." }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "refloat.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  # Two versions must not serve one queue at once, nor two servers open one database.
  strategy: { type: Recreate }
  selector:
    matchLabels: {{- include "refloat.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "refloat.labels" . | nindent 8 }}
      annotations: {{- toYaml .Values.podAnnotations | nindent 8 }}
    spec:
      serviceAccountName: {{ $name }}
      imagePullSecrets: {{- toYaml .Values.imagePullSecrets | nindent 8 }}
      # A Service named temporal or refloat would otherwise set variables that Refloat reads.
      enableServiceLinks: false
      # Longer than --drain-timeout.
      terminationGracePeriodSeconds: 330
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: controller
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion | toString) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - controller
            - --name={{ $name }}
            - {{ printf "--lease-namespace=%s" .Release.Namespace | quote }}
            - {{ printf "--task-queue=%s.%s" .Release.Namespace $name | quote }}
            - --metrics=0.0.0.0:9464
            - --max-operations={{ .Values.maxOperations }}
            - {{ printf "--monitor-interval=%s" .Values.monitorInterval | quote }}
            {{- range .Values.namespaces }}
            - {{ printf "--namespace=%s" . | quote }}
            {{- end }}
            {{- with .Values.watchFilter }}
            - {{ printf "--watch-filter=%v" . | quote }}
            {{- end }}
            {{- with $temporal.ui }}
            - {{ printf "--temporal-ui=%s" . | quote }}
            {{- end }}
            {{- if .Values.folders.existingClaim }}
            - --folder-root=/srv/refloat
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ . | quote }}
            {{- end }}
          env:
            - { name: REFLOAT_HOME, value: /var/lib/refloat/home }
            {{- if $temporal.address }}
            - { name: TEMPORAL_ADDRESS, value: {{ $temporal.address | quote }} }
            - { name: TEMPORAL_NAMESPACE, value: {{ $temporal.namespace | quote }} }
            {{- end }}
            {{- if $temporal.tlsSecret }}
            - { name: TEMPORAL_TLS_CLIENT_CERT_PATH, value: /etc/temporal/tls.crt }
            - { name: TEMPORAL_TLS_CLIENT_KEY_PATH, value: /etc/temporal/tls.key }
            - { name: TEMPORAL_TLS_SERVER_CA_CERT_PATH, value: /etc/temporal/ca.crt }
            {{- end }}
            {{- with $temporal.apiKeySecret }}
            - name: TEMPORAL_API_KEY
              valueFrom:
                secretKeyRef: { name: {{ . | quote }}, key: api-key }
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - { name: metrics, containerPort: 9464 }
          # Neither asks the API server or Temporal: an outage of theirs is no reason to end a running operation.
          startupProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 10
            failureThreshold: 6
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          resources: {{- toYaml .Values.resources | nindent 12 }}
          volumeMounts:
            - { name: state, mountPath: /var/lib/refloat }
            - { name: tmp, mountPath: /tmp }
            {{- if .Values.folders.existingClaim }}
            - { name: folders, mountPath: /srv/refloat }
            {{- end }}
            {{- if $temporal.tlsSecret }}
            - { name: temporal, mountPath: /etc/temporal, readOnly: true }
            {{- end }}
      volumes:
        - name: state
          {{- if $temporal.address }}
          emptyDir: { sizeLimit: {{ .Values.state.size | quote }} }
          {{- else }}
          persistentVolumeClaim: { claimName: {{ $name }} }
          {{- end }}
        - { name: tmp, emptyDir: {} }
        {{- with .Values.folders.existingClaim }}
        - { name: folders, persistentVolumeClaim: { claimName: {{ . | quote }} } }
        {{- end }}
        {{- with $temporal.tlsSecret }}
        - { name: temporal, secret: { secretName: {{ . | quote }} } }
        {{- end }}
      nodeSelector: {{- toYaml .Values.nodeSelector | nindent 8 }}
      tolerations: {{- toYaml .Values.tolerations | nindent 8 }}
      affinity: {{- toYaml .Values.affinity | nindent 8 }}
