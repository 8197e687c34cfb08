image:
  repository: ""  # where you pushed the image of deploy/Dockerfile
  tag: ""  # the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: []

# Those of docs/settings.md that are no secret, in lower case and without UPSILON_. `kafka` is required.
settings: {}

# The secret ones, named the same way; each is mounted as a file. `redis` and a token are required. Beside them:
#   kafka_ca, kafka_certificate, kafka_key   the PEM text itself
#   redis_ca, redis_certificate, redis_key   the same, for the Redis URL to name as /etc/upsilon/redis_ca and so on
#   scrape_token                             one of the read tokens, for the ServiceMonitor
secrets: {}

# Instead of `secrets`: a Secret of your own with such keys, and which of them it has.
existingSecret:
  name: ""
  keys: []

worker:
  replicas: 2  # more than the topic has partitions would idle
  resources:
    requests: {cpu: "1", memory: 1Gi}
    limits: {memory: 2Gi}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

server:
  replicas: 2
  resources:
    requests: {cpu: 500m, memory: 768Mi}
    limits: {memory: 2Gi}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

service:
  type: ClusterIP
  port: 8000
  annotations: {}

# Needs the Prometheus Operator.
serviceMonitor:
  enabled: false
  interval: 15s
  labels: {}

# Needs KEDA. It scales the workers by the consumer group's lag, from worker.replicas upwards.
keda:
  enabled: false
  maxReplicas: 16
  lagThreshold: 200000  # waiting matches for each worker
