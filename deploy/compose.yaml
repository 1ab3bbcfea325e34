# upkeel with PostgreSQL, built from a clone. docs/deploy.md has the steps.
name: upkeel

services:
  upkeel:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command: [serve, --listen, "127.0.0.1:9464"]
    restart: unless-stopped
    init: true
    # The owner of the configuration, who alone can read its key.
    user: ${UPKEEL_USER:-1000:1000}
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    tmpfs: [/tmp]
    stop_grace_period: 30s
    # Slack's tokens, and any variable that upkeel.yaml names.
    env_file: ${UPKEEL_CONFIG_DIR:?set it to the full path of the directory with upkeel.yaml}/env
    environment:
      # The password stays out of the URL, where some characters would need encoding.
      DATABASE_URL: postgres://upkeel@postgres:5432/upkeel
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes:
      # The directory and not the file: a mounted file does not follow an editor that replaces it.
      - type: bind
        source: ${UPKEEL_CONFIG_DIR}
        target: /etc/upkeel
        read_only: true
    healthcheck:
      test: [CMD, curl, -fsS, "http://127.0.0.1:9464/readyz"]
      interval: 10s
      start_period: 30s
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: upkeel
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, because the server that runs during the first start answers only on its socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, upkeel]
      interval: 5s

volumes:
  database:
