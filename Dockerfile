FROM node:24-slim AS build
WORKDIR /src
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build

FROM node:24-slim
WORKDIR /app
# The bundle holds everything but the SQL parser's WebAssembly, and SQLite's native driver for a file ledger.
COPY --from=build /src/node_modules/@polyglot-sql node_modules/@polyglot-sql
COPY --from=build /src/node_modules/libsql node_modules/libsql
COPY --from=build /src/node_modules/@libsql node_modules/@libsql
COPY --from=build /src/node_modules/@neon-rs/load node_modules/@neon-rs/load
COPY --from=build /src/node_modules/detect-libc node_modules/detect-libc
COPY --from=build /src/package.json ./
COPY --from=build /src/dist dist
RUN chmod +x dist/lakeline.js \
  && ln -s /app/dist/lakeline.js /usr/local/bin/lakeline \
  && install -d -o 1000 -g 1000 /state

# Only /tmp is written, and /state when there is no PostgreSQL ledger. The root can be read-only.
ENV NODE_ENV=production HOST=0.0.0.0 XDG_STATE_HOME=/state
# A number, so that Kubernetes can check runAsNonRoot.
USER 1000:1000
EXPOSE 8080
ENTRYPOINT ["lakeline"]
CMD ["serve"]
