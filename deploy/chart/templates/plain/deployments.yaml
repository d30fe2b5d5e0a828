{{- if eq .Values.mode "plain" }}
{{- $functions := include "lakeline.functions" . | fromYaml }}
{{- $servers := list (dict "component" "gateway" "functions" "none" "replicas" .Values.gateway.replicas) }}
{{- if and $functions.bootstrap .Values.bootstrap.enabled }}
{{- /* It runs apart, so that no other pod has the admin's login. */}}
{{- $servers = append $servers (dict "component" "bootstrap" "functions" "bootstrap" "replicas" 1) }}
{{- $functions = omit $functions "bootstrap" }}
{{- end }}
{{- $servers = append $servers (dict "component" "worker" "functions" (keys $functions | sortAlpha | join ",") "replicas" .Values.plain.workers) }}
{{- range $servers }}
{{- $pod := set (include "lakeline.server" (list $ .component .functions) | fromYaml) "root" $ }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "lakeline.metadata" (list $ .component) | nindent 2 }}
spec:
  replicas: {{ .replicas }}
  selector:
    matchLabels:
      {{- include "lakeline.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ .component }}
  template:
    metadata:
      {{- include "lakeline.podMetadata" $pod | nindent 6 }}
    spec:
      {{- include "lakeline.podSpec" $pod | nindent 6 }}
      terminationGracePeriodSeconds: 45
      containers:
        - {{ include "lakeline.container" $pod | indent 10 | trim }}
          ports: [{ name: http, containerPort: 8080 }]
          {{- include "lakeline.livenessProbe" $ | nindent 10 }}
          readinessProbe:
            httpGet: { path: /health/readiness, port: 8080 }
            periodSeconds: 5
            timeoutSeconds: 5
          {{- if eq .component "gateway" }}
          {{- /* Requests still arrive until every node has heard that the pod is going. */}}
          lifecycle:
            preStop: { exec: { command: [sleep, "5"] } }
          {{- end }}
{{- end }}
{{- end }}
