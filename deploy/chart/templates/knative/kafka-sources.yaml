{{- if eq .Values.mode "knative" }}
{{- $kafka := .Values.kafka }}
{{- $prefix := include "lakeline.topicPrefix" . }}
{{- range $name, $topics := dict "undelivered" (list (print $prefix ".undelivered")) "sources" $kafka.sourceTopics }}
{{- if $topics }}
---
apiVersion: sources.knative.dev/v1
kind: KafkaSource
metadata:
  {{- include "lakeline.metadata" (list $ $name) | nindent 2 }}
spec:
  bootstrapServers: {{ toJson $kafka.brokers }}
  topics: {{ toJson $topics }}
  consumerGroup: {{ $prefix }}.{{ $name }}
  initialOffset: earliest
  ordering: ordered
  sink: {{ include "lakeline.toService" (list $ "inbox") }}
  delivery:
    {{- /* 420 retries span a day, so these never run out before the record does. */}}
    {{- include "lakeline.retries" (mul 420 $kafka.retentionDays) | nindent 4 }}
    {{- /* Dead letters have no sink of their own: one that is refused would circle for ever. */}}
    {{- if eq $name "sources" }}
    deadLetterSink: {{ include "lakeline.toUndelivered" $ }}
    {{- end }}
  {{- with $kafka.auth }}
  {{- if or .tls .sasl }}
  net:
    tls:
      enable: {{ .tls }}
      {{- if .ownCa }}
      caCert: { secretKeyRef: { name: {{ quote .secret }}, key: ca.crt } }
      {{- end }}
      {{- if .clientCertificate }}
      cert: { secretKeyRef: { name: {{ quote .secret }}, key: user.crt } }
      key: { secretKeyRef: { name: {{ quote .secret }}, key: user.key } }
      {{- end }}
    sasl:
      enable: {{ .sasl }}
      {{- if .sasl }}
      type: { secretKeyRef: { name: {{ quote .secret }}, key: sasl.mechanism } }
      user: { secretKeyRef: { name: {{ quote .secret }}, key: user } }
      password: { secretKeyRef: { name: {{ quote .secret }}, key: password } }
      {{- end }}
  {{- end }}
  {{- end }}
{{- end }}
{{- end }}
{{- end }}
