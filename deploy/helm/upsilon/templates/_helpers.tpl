{{/* Short enough to take a role's name after it. */}}
{{- define "upsilon.name" -}}
{{- ternary .Release.Name (print .Release.Name "-upsilon") (contains "upsilon" .Release.Name) | trunc 56 | trimSuffix "-" -}}
{{- end }}

{{- define "upsilon.selector" -}}
app.kubernetes.io/name: upsilon
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "upsilon.labels" -}}
{{ include "upsilon.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "upsilon.secretName" -}}
{{ .Values.existingSecret.name | default (include "upsilon.name" .) | quote }}
{{- end }}

{{/* The Secret's keys, as a JSON list. */}}
{{- define "upsilon.secretKeys" -}}
{{ ternary .Values.existingSecret.keys (keys .Values.secrets) (ne .Values.existingSecret.name "") | sortAlpha | toJson }}
{{- end }}
