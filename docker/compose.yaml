# Label Studio on PostgreSQL, and graphcue beside it. The steps are in docs/deployment.md.
name: graphcue
services:
  postgres:
    image: postgres:16
    restart: unless-stopped
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in docker/.env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -U, postgres]
      interval: 5s

  label-studio:
    image: heartexlabs/label-studio:1.23.2
    restart: unless-stopped
    depends_on:
      postgres:
        condition: service_healthy
    environment:
      DJANGO_DB: default
      POSTGRE_HOST: postgres
      POSTGRE_PORT: "5432"
      POSTGRE_NAME: postgres
      POSTGRE_USER: postgres
      POSTGRE_PASSWORD: ${POSTGRES_PASSWORD:?set it in docker/.env}
    volumes:
      - label-studio:/label-studio/data
    ports:
      - 127.0.0.1:8080:8080

  graphcue:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    init: true
    restart: unless-stopped
    hostname: graphcue  # with MODEL_DIR, it lets graphcue recognise its own queues if the volume is lost
    stop_grace_period: 30s
    depends_on:
      - label-studio
    environment:
      LABEL_STUDIO_URL: http://label-studio:8080
      GRAPHCUE_STUDIO_PUBLIC_URL: http://localhost:8080
      LABEL_STUDIO_API_KEY: ${LABEL_STUDIO_API_KEY:-}
      BASIC_AUTH_USER: admin
      BASIC_AUTH_PASS: ${GRAPHCUE_PASSWORD:?set it in docker/.env}
    volumes:
      - graphcue:/data
    ports:
      - 127.0.0.1:9090:9090

volumes:
  postgres:
  label-studio:
  graphcue:
