# `func deploy` makes one Service that runs every function and applies each event at once.
# For a Broker, Triggers and one Service for each function, use the chart in deploy/chart.
specVersion: 0.36.0
name: lakeline
runtime: typescript
invoke: cloudevent
created: 2026-12-25T00:00:00Z
build:
  builder: pack
  buildEnvs:
    - name: BP_NODE_RUN_SCRIPTS
      value: build
run:
  envs:
    - name: HOST
      value: 0.0.0.0
    # `func run` refuses an entry without a name, so each key of the Secret has its own. All must exist; AWS_* may be empty.
    - name: OPENMETADATA_URL
      value: "{{ secret:lakeline:OPENMETADATA_URL }}"
    - name: OPENMETADATA_TOKEN
      value: "{{ secret:lakeline:OPENMETADATA_TOKEN }}"
    - name: LAKELINE_LEDGER
      value: "{{ secret:lakeline:LAKELINE_LEDGER }}"
    - name: LAKELINE_TOKEN
      value: "{{ secret:lakeline:LAKELINE_TOKEN }}"
    - name: AWS_ENDPOINT_URL
      value: "{{ secret:lakeline:AWS_ENDPOINT_URL }}"
    - name: AWS_REGION
      value: "{{ secret:lakeline:AWS_REGION }}"
    - name: AWS_ACCESS_KEY_ID
      value: "{{ secret:lakeline:AWS_ACCESS_KEY_ID }}"
    - name: AWS_SECRET_ACCESS_KEY
      value: "{{ secret:lakeline:AWS_SECRET_ACCESS_KEY }}"
deploy:
  healthEndpoints:
    liveness: /health/liveness
    readiness: /health/readiness
  options:
    scale:
      # Spark gives up on an event after 5 s, which a cold start can take.
      min: 1
    resources:
      requests:
        cpu: 100m
        memory: 256Mi
      limits:
        memory: 1Gi
