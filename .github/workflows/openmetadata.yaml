name: Real OpenMetadata

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

env:
  COMPOSE_FILE: deploy/compose.yaml

jobs:
  end-to-end:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 24, cache: npm }
      - run: npm ci
      - run: docker compose up --wait openmetadata
      - run: npm run test:e2e
        env:
          OPENMETADATA_URL: http://127.0.0.1:8585
      - if: failure()
        run: docker compose logs --tail 300

  # The image, from a commit in MinIO through Kafka to the catalog.
  first-table:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - run: docker compose up --build --wait lakeline
      - name: Upload a Delta table
        run: >
          docker compose run --rm --no-deps --volume "$PWD/test/fixtures/delta/rs_append:/table:ro" bucket
          'mc cp --recursive /table/ lake/lakehouse/sales.db/orders/'
      - name: Find it in the catalog
        run: |
          token=$(docker compose exec -T lakeline cat /state/OPENMETADATA_TOKEN)
          curl --fail --silent --show-error --retry 30 --retry-delay 2 --retry-all-errors \
            --header "Authorization: Bearer $token" \
            http://127.0.0.1:8585/api/v1/tables/name/hive.default.sales.orders
      - if: failure()
        run: docker compose logs --tail 300
