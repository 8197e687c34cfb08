{{- range $role, $command := dict "worker" "worker" "server" "serve" }}
{{- $own := get $.Values $role }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "upsilon.name" $ }}-{{ $role }}
  labels: {{- include "upsilon.labels" $ | nindent 4 }}
spec:
  {{- if not (and (eq $role "worker") $.Values.keda.enabled) }}
  replicas: {{ $own.replicas }}
  {{- end }}
  selector:
    matchLabels: {{- include "upsilon.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $role }}
  template:
    metadata:
      labels: {{- include "upsilon.labels" $ | nindent 8 }}
        app.kubernetes.io/component: {{ $role }}
      annotations:
        {{- /* Secrets are read at start, so a change must replace the pods. */}}
        checksum/secrets: {{ toJson $.Values.secrets | sha256sum | quote }}
        {{- with $own.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      imagePullSecrets: {{ toJson $.Values.image.pullSecrets }}
      nodeSelector: {{ toJson $own.nodeSelector }}
      tolerations: {{ toJson $own.tolerations }}
      affinity: {{ toJson $own.affinity }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "upsilon.selector" $ | nindent 14 }}
              app.kubernetes.io/component: {{ $role }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: {{ $role }}
          image: {{ print $.Values.image.repository ":" ($.Values.image.tag | default $.Chart.AppVersion) | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          args: [{{ $command }}]
          env:
            {{- range $name, $value := $.Values.settings }}
            - {name: UPSILON_{{ upper $name }}, value: {{ quote $value }}}
            {{- end }}
            {{- range include "upsilon.secretKeys" $ | fromJsonArray }}
            {{- if has . (list "kafka_ca" "kafka_certificate" "kafka_key") }}
            - {name: UPSILON_{{ upper . }}, value: /etc/upsilon/{{ . }}}
            {{- else if not (has . (list "redis_ca" "redis_certificate" "redis_key" "scrape_token")) }}
            - {name: UPSILON_{{ upper . }}_FILE, value: /etc/upsilon/{{ . }}}
            {{- end }}
            {{- end }}
          ports:
            - {name: http, containerPort: 8000}
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            {{- /* While Redis is away a server can still take matches, so it stays in the Service. */}}
            httpGet: {path: {{ ternary "/healthz" "/readyz" (eq $role "server") }}, port: http}
            timeoutSeconds: 5
          {{- if eq $role "server" }}
          lifecycle:
            {{- /* Requests keep coming until every node has heard that this pod is leaving. */}}
            preStop:
              exec: {command: [sleep, "5"]}
          {{- end }}
          resources: {{ toJson $own.resources }}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: secrets, mountPath: /etc/upsilon, readOnly: true}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 512Mi}
        - name: secrets
          secret:
            secretName: {{ include "upsilon.secretName" $ }}
            defaultMode: 0440
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "upsilon.name" $ }}-{{ $role }}
  labels: {{- include "upsilon.labels" $ | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "upsilon.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $role }}
{{- end }}
