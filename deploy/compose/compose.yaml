# The whole cluster on one machine, with its ports on loopback. From the top of the checkout:
#   python3 deploy/image/credentials.py compose deploy/compose
#   docker compose -f deploy/compose/compose.yaml up --build
name: coloseek

x-confined: &confined
  read_only: true
  tmpfs: ["/tmp:mode=1777"]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: ${AWS_ACCESS_KEY_ID:?run deploy/image/credentials.py first}
  AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:?run deploy/image/credentials.py first}

x-settings: &settings
  <<: *s3-keys
  AWS_ENDPOINT_URL: http://s3:8333
  COLOSEEK_FILES: s3://coloseek
  COLOSEEK_CATALOG: ${CATALOG_URL:?run deploy/image/credentials.py first}
  COLOSEEK_REDIS: ${REDIS_URL:?run deploy/image/credentials.py first}
  COLOSEEK_HOST: 0.0.0.0
  COLOSEEK_PORT: "50051"
  COLOSEEK_METRICS_PORT: "51051"
  COLOSEEK_WEB_PORT: "52051"
  COLOSEEK_DATA: /data
  COLOSEEK_TOKENS_FILE: /etc/coloseek/tokens
  COLOSEEK_LOG_FORMAT: json
  COLOSEEK_PEERS: query:50051
  COLOSEEK_PEER_TOKEN: ${PEER_TOKEN:?run deploy/image/credentials.py first}
  COLOSEEK_GROUPS: "2"

x-service: &service
  <<: *confined
  image: coloseek:0.1.0
  pull_policy: never # `migrate` builds it
  environment: *settings
  volumes: [/data]
  secrets: [{source: tokens, target: /etc/coloseek/tokens}]
  stop_grace_period: 40s
  healthcheck:
    test: [CMD, python, /opt/coloseek/ready.py, "127.0.0.1:50051"]
    interval: 10s
    start_period: 5m
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_started}
    s3: {condition: service_healthy}

x-query: &query
  <<: *service
  command: [serve, --only, query, --json]
  networks: {default: {aliases: [query]}}

services:
  migrate:
    <<: *confined
    image: coloseek:0.1.0
    build: {context: ../.., dockerfile: deploy/image/Dockerfile, args: {NETWORK: "${NETWORK:-}"}}
    command: [migrate]
    environment: *settings
    volumes: [/data]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  query-0:
    <<: *query
    environment: {<<: *settings, COLOSEEK_REPLICA: "0"}
    ports: ["127.0.0.1:50051:50051", "127.0.0.1:52051:52051"]
  query-1:
    <<: *query
    environment: {<<: *settings, COLOSEEK_REPLICA: "1"}
  extraction:
    <<: *service
    command: [serve, --only, extraction, --json]
  training:
    <<: *service
    command: [serve, --only, training, --json]
  indexing:
    <<: *service
    command: [serve, --only, indexing, --json]

  postgres:
    <<: *confined
    image: postgres:15-bookworm
    user: "999:999"
    command: [postgres, -c, max_connections=300]
    environment:
      PGDATA: /var/lib/postgresql/data/catalog
      POSTGRES_USER: coloseek
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/image/credentials.py first}
    tmpfs: ["/tmp:mode=1777", "/var/run/postgresql:uid=999,gid=999"]
    volumes: ["catalog:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, coloseek]
      interval: 3s
      start_period: 1m
  redis:
    <<: *confined
    image: redis:7.2-bookworm
    user: "999:999"
    command:
      [redis-server, --bind, 0.0.0.0, --save, "", --requirepass, "${REDIS_PASSWORD:?run deploy/image/credentials.py first}"]
  s3:
    <<: *confined
    image: chrislusf/seaweedfs:4.18
    cap_add: [DAC_OVERRIDE] # the new volume belongs to another of the image's users
    entrypoint: [weed]
    command:
      - -logtostderr
      - server
      - -dir=/data
      - -ip=127.0.0.1 # its inner servers ask for no password
      - -master.peers=none
      - -master.telemetry=false
      - -master.volumeSizeLimitMB=256
      - -volume.max=0
      - -volume.preStopSeconds=0
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
    environment: *s3-keys
    volumes: ["files:/data"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 3s
      start_period: 1m

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.size=1GB
      - --web.listen-address=0.0.0.0:9090
    volumes: ["../monitoring/prometheus:/etc/prometheus:ro", "metrics:/prometheus"]
    secrets: [{source: metrics-token, target: /etc/coloseek/metrics-token}]
    ports: ["127.0.0.1:9090:9090"]
  grafana:
    <<: *confined
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run deploy/image/credentials.py first}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
    volumes:
      - ../monitoring/grafana:/etc/grafana/provisioning:ro
      - ../monitoring/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]

volumes: {catalog: {}, files: {}, metrics: {}, grafana: {}}

secrets:
  tokens: {file: secrets/TOKENS}
  metrics-token: {file: secrets/METRICS_TOKEN}
