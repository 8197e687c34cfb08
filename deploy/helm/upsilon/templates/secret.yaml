{{- if .Values.secrets }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "upsilon.secretName" . }}
  labels: {{- include "upsilon.labels" . | nindent 4 }}
data:
  {{- range $key, $value := .Values.secrets }}
  {{ $key }}: {{ b64enc $value | quote }}
  {{- end }}
{{- end }}
