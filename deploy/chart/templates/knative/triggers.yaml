{{- if eq .Values.mode "knative" }}
{{- range $name, $function := include "lakeline.functions" . | fromYaml }}
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  {{- include "lakeline.metadata" (list $ $name) | nindent 2 }}
  annotations:
    kafka.eventing.knative.dev/delivery.order: ordered
spec:
  broker: {{ include "lakeline.name" $ }}-events
  filter:
    attributes: { type: {{ $function.eventType }} }
  subscriber: {{ include "lakeline.toService" (list $ $name) }}
  delivery:
    {{- include "lakeline.retries" (dig "retries" $.Values.knative.retries $function) | nindent 4 }}
    deadLetterSink: {{ include "lakeline.toUndelivered" $ }}
{{- end }}
{{- end }}
