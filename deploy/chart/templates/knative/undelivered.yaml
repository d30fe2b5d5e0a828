{{- if eq .Values.mode "knative" }}
{{- $kafka := .Values.kafka }}
{{- $prefix := include "lakeline.topicPrefix" . }}
apiVersion: sources.knative.dev/v1
kind: KafkaSource
metadata:
  {{- include "lakeline.metadata" (list $ "undelivered") | nindent 2 }}
spec:
  bootstrapServers: {{ toJson $kafka.brokers }}
  topics: [{{ $prefix }}.undelivered]
  consumerGroup: {{ $prefix }}.undelivered
  initialOffset: earliest
  ordering: ordered
  sink: {{ include "lakeline.toService" (list $ "inbox") }}
  delivery:
    {{- /* 420 retries span a day, so these never run out before the record does. */}}
    {{- include "lakeline.retries" (mul 420 $kafka.retentionDays) | nindent 4 }}
    {{- /* It has no dead-letter sink: a letter that is refused would circle for ever. */}}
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
