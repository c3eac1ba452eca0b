# agentplatform on PostgreSQL and Redis. docs/operations.md says how to make the .env file that it needs.
name: agentplatform

services:
  web:
    build: .
    command: [serve, --host, 0.0.0.0, --workers, "${WORKERS:-2}"]
    init: true
    restart: unless-stopped
    stop_grace_period: 20s  # Side effects that are under way get to finish.
    ports: ["127.0.0.1:8000:8000"]
    env_file: .env
    environment:
      AGENTPLATFORM_SECRET_KEY: ${AGENTPLATFORM_SECRET_KEY:?Put it into .env}
      AGENTPLATFORM_URL: ${AGENTPLATFORM_URL:-http://localhost:8000}
      DATABASE_URL: postgres://agentplatform:${POSTGRES_PASSWORD:?Put it into .env}@postgres/agentplatform
      REDIS_URL: redis://redis:6379/0
      FORWARDED_ALLOW_IPS: ${FORWARDED_ALLOW_IPS:-172.29.84.1}  # A proxy on the host arrives from the gateway.
    volumes: [home:/data]
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_started}

  postgres:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    shm_size: 1gb
    environment:
      POSTGRES_USER: agentplatform
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put it into .env}
    volumes: [postgres:/var/lib/postgresql]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=agentplatform]
      interval: 2s
      retries: 30

  redis:  # It only wakes workers, so it needs no disk.
    image: redis:8
    command: [redis-server, --save, ""]
    restart: unless-stopped

networks:
  default:
    ipam:
      config: [{subnet: 172.29.84.0/24, gateway: 172.29.84.1}]

volumes:
  home:
  postgres:
