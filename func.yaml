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
    # Every key of this Secret: OPENMETADATA_URL, OPENMETADATA_TOKEN, LAKELINE_LEDGER, LAKELINE_TOKEN and AWS_*.
    - value: "{{ secret:lakeline }}"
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
