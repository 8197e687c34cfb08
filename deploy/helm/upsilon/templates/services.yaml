apiVersion: v1
kind: Service
metadata:
  name: {{ include "upsilon.name" . }}-server
  labels: {{- include "upsilon.labels" . | nindent 4 }}
  annotations: {{ toJson .Values.service.annotations }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "upsilon.selector" . | nindent 4 }}
    app.kubernetes.io/component: server
  ports:
    - {name: http, port: {{ .Values.service.port }}, targetPort: http}
---
# Only for finding the workers' metrics.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "upsilon.name" . }}-worker
  labels: {{- include "upsilon.labels" . | nindent 4 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "upsilon.selector" . | nindent 4 }}
    app.kubernetes.io/component: worker
  ports:
    - {name: http, port: 8000, targetPort: http}
