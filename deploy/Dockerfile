# From the root of a clone: docker build -f deploy/Dockerfile -t upkeel .
FROM node:22-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json ./
COPY scripts scripts
COPY src src
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:22-bookworm-slim
# For `ssh.transport: openssh`, and for hooks that call out.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates curl openssh-client && rm -rf /var/lib/apt/lists/*
WORKDIR /opt/upkeel
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY package.json ./
COPY assets assets
COPY migrations migrations
COPY deploy/slack-manifest.yaml deploy/upkeel.schema.json deploy/
RUN ln -s /opt/upkeel/dist/cli/main.js /usr/local/bin/upkeel && install -d -o 1000 -g 1000 -m 700 /var/lib/upkeel
ENV UPKEEL_DATA_DIR=/var/lib/upkeel
# The base image's `node`, by number, so that Kubernetes can tell that it is not root.
USER 1000:1000
WORKDIR /etc/upkeel
ENTRYPOINT ["upkeel"]
CMD ["serve"]
