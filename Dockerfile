# The full image has the compiler that better-sqlite3 needs where it has no built copy.
FROM node:24-bookworm AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build \
  && npm prune --omit=dev --ignore-scripts \
  && npm rebuild better-sqlite3

FROM node:24-bookworm-slim
WORKDIR /app
COPY --from=build /app/package.json /app/LICENSE ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
RUN chmod +x dist/cli/main.js \
  && ln -s /app/dist/cli/main.js /usr/local/bin/relay \
  && install -d -o node -g node -m 700 /data

ENV NODE_ENV=production RELAY_HOST=0.0.0.0 RELAY_PORT=8420 RELAY_DATA_DIR=/data
USER node
VOLUME /data
EXPOSE 8420
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.RELAY_PORT}/readyz`).then((answer) => process.exit(answer.ok ? 0 : 1))"]

# No shell and no npm in between, so SIGTERM reaches Relay and it can finish the attempts in flight.
ENTRYPOINT ["relay"]
CMD ["serve"]
