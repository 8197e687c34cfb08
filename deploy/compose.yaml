# Everything on one machine, reachable from it alone. See docs/deployment.md.
name: upsilon

x-upsilon: &upsilon
  build: {context: .., dockerfile: deploy/Dockerfile}
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s
  environment:
    UPSILON_KAFKA: kafka:19092
    UPSILON_REDIS: redis://redis:6379
    UPSILON_TOKEN: ${UPSILON_TOKEN:?set it to a long random string}
    UPSILON_READ_TOKENS: ${UPSILON_READ_TOKEN:?set it to another long random string, for Prometheus}
    UPSILON_ADMIN_KEY: ${UPSILON_ADMIN_KEY:-}
    UPSILON_FORMER_ADMIN_KEYS: ${UPSILON_FORMER_ADMIN_KEYS:-}
  depends_on:
    topic: {condition: service_completed_successfully}
    redis: {condition: service_healthy}
  healthcheck:
    test: [CMD, python3, -c, "import urllib.request as it; it.urlopen('http://127.0.0.1:8000/readyz')"]
    interval: 10s
    start_period: 60s

services:
  server:
    <<: *upsilon
    command: [serve]
    ports: ["127.0.0.1:8000:8000"]

  worker:
    <<: *upsilon
    command: [worker]

  kafka:
    image: &kafka apache/kafka:4.3.1
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_LOG_RETENTION_MS: -1
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1

  # A worker creates its output topics, but never the input. This waits up to a minute for Kafka.
  topic:
    image: *kafka
    restart: on-failure
    depends_on: [kafka]
    command: >-
      /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092
      --create --if-not-exists --topic matches --partitions 4 --config retention.ms=-1

  redis:
    image: redis:8.8
    restart: unless-stopped
    command: [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep PONG"]
      interval: 2s
      start_period: 10m  # a large store takes a while to load

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    secrets: [read_token]

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it to the password of Grafana's user admin}
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/var/lib/grafana/dashboards:ro
      - grafana:/var/lib/grafana

secrets:
  read_token: {environment: UPSILON_READ_TOKEN}

volumes: {kafka: {}, redis: {}, prometheus: {}, grafana: {}}
