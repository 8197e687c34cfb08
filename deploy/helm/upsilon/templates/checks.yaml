{{- /* What would otherwise show only as a pod that keeps restarting. */ -}}
{{- $keys := include "upsilon.secretKeys" . | fromJsonArray }}
{{- if not .Values.image.repository }}
  {{- fail "set image.repository to where you pushed the image of deploy/Dockerfile" }}
{{- end }}
{{- if not .Values.settings.kafka }}
  {{- fail "set settings.kafka to the brokers' host:port" }}
{{- end }}
{{- if and .Values.secrets .Values.existingSecret.name }}
  {{- fail "set secrets or existingSecret, not both" }}
{{- end }}
{{- if not (has "redis" $keys) }}
  {{- fail "set secrets.redis to Redis's URL, or list redis in existingSecret.keys" }}
{{- end }}
{{- if eq (len $keys) (len (without $keys "token" "read_tokens" "publish_tokens" "admin_tokens")) }}
  {{- fail "set a token: secrets.token, or any of read_tokens, publish_tokens and admin_tokens" }}
{{- end }}
{{- if and .Values.serviceMonitor.enabled (not (has "scrape_token" $keys)) }}
  {{- fail "the ServiceMonitor needs the secret scrape_token, which is one of the read tokens" }}
{{- end }}
