{{- if eq .Values.mode "knative" }}
{{- $knative := .Values.knative }}
{{- /* The inbox is the gateway of those that cannot send its token: pings, dead letters, and the topics that it reads. */}}
{{- $servers := dict "gateway" (dict "minScale" .Values.gateway.replicas) "inbox" (dict "minScale" (min 1 (len .Values.kafka.sourceTopics))) }}
{{- $functions := include "lakeline.functions" . | fromYaml }}
{{- range $component, $settings := merge $servers $functions }}
{{- $isFunction := hasKey $functions $component }}
{{- $pod := set (include "lakeline.server" (list $ $component (ternary $component "none" $isFunction)) | fromYaml) "root" $ }}
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  {{- include "lakeline.metadata" (list $ $component) | nindent 2 }}
    {{- if not (and (eq $component "gateway") $knative.publicGateway) }}
    networking.knative.dev/visibility: cluster-local
    {{- end }}
spec:
  template:
    metadata:
      {{- include "lakeline.podMetadata" $pod | nindent 6 }}
        autoscaling.knative.dev/min-scale: {{ int $settings.minScale | quote }}
        autoscaling.knative.dev/max-scale: {{ max $settings.minScale ($settings.maxScale | default $knative.maxScale) | quote }}
        autoscaling.knative.dev/scale-down-delay: {{ quote $knative.scaleDownDelay }}
        {{- if $isFunction }}
        {{- /* An ordered Trigger has one request open for each partition, so the default of 100 would never add a pod. */}}
        autoscaling.knative.dev/target: "4"
        {{- end }}
    spec:
      {{- include "lakeline.podSpec" $pod | nindent 6 }}
      {{- /* The most that Knative allows by default. A function answers only when it is done. */}}
      timeoutSeconds: 600
      responseStartTimeoutSeconds: 600
      containers:
        - {{ include "lakeline.container" $pod | indent 10 | trim }}
          ports: [{ containerPort: 8080 }]
          {{- include "lakeline.livenessProbe" $ | nindent 10 }}
          {{- /* Without a period, Knative probes a starting pod many times a second. */}}
          readinessProbe:
            httpGet: { path: /health/readiness, port: 8080 }
{{- end }}
{{- end }}
