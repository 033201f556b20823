# n8n, the connector and PostgreSQL. docs/deployment.md says how to make the three secrets.
services:
  connector:
    build: .
    restart: unless-stopped
    stop_grace_period: 30s # longer than --drain-seconds
    ports:
      - 127.0.0.1:8710:8710
    environment:
      A2A_CONNECTOR_TOKEN: ${A2A_CONNECTOR_TOKEN:?put it in .env}
      A2A_CONNECTOR_ENCRYPTION_KEY: ${A2A_CONNECTOR_ENCRYPTION_KEY:?put it in .env}
      A2A_CONNECTOR_DATABASE_URL: postgresql://connector:${POSTGRES_PASSWORD:?put it in .env}@postgres/connector
      A2A_CONNECTOR_DENY: postgres
    volumes:
      - connector:/data
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: connector
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, connector]
      interval: 5s
      retries: 12

  n8n:
    image: n8nio/n8n:2.41.1
    restart: unless-stopped
    ports:
      - 127.0.0.1:5678:5678
    environment:
      N8N_WEBHOOK_URL: http://n8n:5678/ # so that the connector can reach a Wait node's resumeUrl
      N8N_EDITOR_BASE_URL: http://localhost:5678/
    volumes:
      - n8n:/home/node/.n8n
    depends_on:
      connector:
        condition: service_healthy

volumes:
  connector:
  n8n:
  postgres:
