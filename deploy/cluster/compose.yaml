# Put DOMAIN, EMAIL, POSTGRES_PASSWORD and REDIS_PASSWORD in a file named .env beside this one, then: docker compose up -d
# The passwords go into addresses, so make them of letters and digits: openssl rand -hex 24
# OpenSearch needs this on the host: sysctl -w vm.max_map_count=262144
name: hereabouts-cluster

x-hereabouts: &hereabouts
  build:
    context: ../..
    dockerfile: deploy/Dockerfile
  restart: unless-stopped
  init: true
  env_file: .env # any other HEREABOUTS_* setting can go there too, such as HEREABOUTS_METRICS_TOKEN
  environment:
    HEREABOUTS_URL: https://${DOMAIN:?Set DOMAIN in .env}
    HEREABOUTS_PUSH_CONTACT: ${EMAIL:?Set EMAIL in .env}
    HEREABOUTS_DATABASE_URL: postgresql://hereabouts:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}@postgres/hereabouts
    HEREABOUTS_REDIS_URL: redis://:${REDIS_PASSWORD:?Set REDIS_PASSWORD in .env}@redis
    HEREABOUTS_OPENSEARCH_URL: http://opensearch-1:9200,http://opensearch-2:9200,http://opensearch-3:9200
    HEREABOUTS_JSON_LOGS: "${HEREABOUTS_JSON_LOGS:-on}"
    # No port is published, so every request comes from Caddy, which replaces what a client claims as its address.
    FORWARDED_ALLOW_IPS: "*"
  networks: [default, stores]
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }
    opensearch-1: { condition: service_healthy }
    opensearch-2: { condition: service_healthy }
    opensearch-3: { condition: service_healthy }

x-web: &web
  <<: *hereabouts
  command: [hereabouts, serve, --web-only, --host, 0.0.0.0]
  healthcheck:
    test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/readyz')"]
    start_period: 2m

x-worker: &worker
  <<: *hereabouts
  command: [hereabouts, worker]
  healthcheck:
    test: [CMD, hereabouts, health, --worker]
    interval: 1m
    start_period: 2m

x-opensearch: &opensearch
  image: opensearchproject/opensearch:2.19.1
  restart: unless-stopped
  environment:
    cluster.name: hereabouts
    # Any two of the three are a quorum.
    discovery.seed_hosts: opensearch-1,opensearch-2,opensearch-3
    cluster.initial_cluster_manager_nodes: opensearch-1,opensearch-2,opensearch-3
    OPENSEARCH_JAVA_OPTS: -Xms${OPENSEARCH_HEAP:-1g} -Xmx${OPENSEARCH_HEAP:-1g}
    # It takes no password, and only the network `stores` reaches it.
    DISABLE_INSTALL_DEMO_CONFIG: "true"
    DISABLE_SECURITY_PLUGIN: "true"
  ulimits:
    nofile: 65536
  networks: [stores]
  healthcheck:
    test: [CMD, curl, --fail, --silent, "http://127.0.0.1:9200/_cluster/health?wait_for_status=yellow&timeout=5s"]
    interval: 10s
    start_period: 3m

services:
  caddy:
    image: caddy:2
    restart: unless-stopped
    environment:
      DOMAIN: ${DOMAIN}
      UPSTREAMS: web-1:8000 web-2:8000
    ports:
      - "80:80"
      - "443:443"
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data

  # Named one by one: Caddy checks only upstreams that are listed, and each needs a data folder of its own.
  # A server answers to its machine's name, which is how Caddy's checks and Prometheus call it.
  web-1: { <<: *web, hostname: web-1, volumes: ["web-1:/data"] }
  web-2: { <<: *web, hostname: web-2, volumes: ["web-2:/data"] }
  worker-1: { <<: *worker, hostname: worker-1, volumes: ["worker-1:/data"] }
  worker-2: { <<: *worker, hostname: worker-2, volumes: ["worker-2:/data"] }

  opensearch-1: { <<: *opensearch, hostname: opensearch-1, volumes: ["opensearch-1:/usr/share/opensearch/data"] }
  opensearch-2: { <<: *opensearch, hostname: opensearch-2, volumes: ["opensearch-2:/usr/share/opensearch/data"] }
  opensearch-3: { <<: *opensearch, hostname: opensearch-3, volumes: ["opensearch-3:/usr/share/opensearch/data"] }

  postgres:
    image: postgres:15
    restart: unless-stopped
    # By default a statement that fails is logged with its values, which can be positions.
    command: >-
      postgres -c max_connections=300 -c shared_buffers=1GB -c max_wal_size=4GB
      -c log_min_error_statement=panic -c log_error_verbosity=terse
    shm_size: 512m
    stop_grace_period: 1m
    environment:
      POSTGRES_USER: hereabouts
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    networks: [stores]
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the image's first start runs a server on the socket alone, and then stops it.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, hereabouts]
      interval: 5s
      start_period: 1m

  redis:
    image: redis:7
    restart: unless-stopped
    # It holds only wake-ups and rate limits, so it saves nothing.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    networks: [stores]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

networks:
  stores:
    internal: true

volumes:
  certificates:
  postgres:
  opensearch-1:
  opensearch-2:
  opensearch-3:
  web-1:
  web-2:
  worker-1:
  worker-2:
