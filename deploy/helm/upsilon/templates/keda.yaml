{{- if .Values.keda.enabled }}
{{- $name := print (include "upsilon.name" .) "-worker" }}
{{- $settings := .Values.settings }}
{{- $keys := include "upsilon.secretKeys" . | fromJsonArray }}
{{- /* The worker's own rule: a login or a certificate means TLS, unless the protocol is given. */}}
{{- $implied := or $settings.kafka_username (has "kafka_ca" $keys) (has "kafka_certificate" $keys) }}
{{- $tls := $settings.kafka_protocol | default (ternary "SSL" "PLAINTEXT" (not (empty $implied))) | upper | hasSuffix "SSL" }}
{{- $mechanisms := dict "PLAIN" "plaintext" "SCRAM-SHA-256" "scram_sha256" "SCRAM-SHA-512" "scram_sha512" }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: {{ $name }}
  labels: {{- include "upsilon.labels" . | nindent 4 }}
spec:
  scaleTargetRef: {name: {{ $name }}}
  {{- /* Never none: only a running worker notices that Redis has lost data. */}}
  minReplicaCount: {{ max 1 .Values.worker.replicas }}
  maxReplicaCount: {{ .Values.keda.maxReplicas }}
  triggers:
    - type: kafka
      authenticationRef: {name: {{ $name }}}
      metadata:
        bootstrapServers: {{ splitList "," $settings.kafka | join " " | splitList " " | compact | join "," | quote }}
        topic: {{ print ($settings.prefix | default "") ($settings.topic | default "matches") | quote }}
        consumerGroup: {{ print ($settings.prefix | default "") ($settings.group | default "upsilon") | quote }}
        lagThreshold: {{ int64 .Values.keda.lagThreshold | quote }}
        offsetResetPolicy: earliest
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "upsilon.name" . }}-keda
  labels: {{- include "upsilon.labels" . | nindent 4 }}
data:
  tls: {{ ternary "enable" "disable" $tls | b64enc }}
  {{- with $settings.kafka_username }}
  username: {{ b64enc . | quote }}
  sasl: {{ get $mechanisms ($settings.kafka_mechanism | default "PLAIN" | upper) | b64enc }}
  {{- end }}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: {{ $name }}
  labels: {{- include "upsilon.labels" . | nindent 4 }}
spec:
  secretTargetRef:
    {{- range ternary (list "tls") (list "tls" "sasl" "username") (empty $settings.kafka_username) }}
    - {parameter: {{ . }}, name: {{ include "upsilon.name" $ }}-keda, key: {{ . }}}
    {{- end }}
    {{- $parameters := dict "kafka_password" "password" "kafka_ca" "ca" "kafka_certificate" "cert" "kafka_key" "key" "kafka_key_password" "keyPassword" }}
    {{- range $key, $parameter := $parameters }}
    {{- if has $key $keys }}
    - {parameter: {{ $parameter }}, name: {{ include "upsilon.secretName" $ }}, key: {{ $key }}}
    {{- end }}
    {{- end }}
{{- end }}
