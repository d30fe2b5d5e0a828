{{- if eq .Values.mode "knative" }}
{{- $kafka := .Values.kafka }}
{{- /* Knative deletes a topic that it created. So a hook creates them, and both objects here only use theirs. */}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "lakeline.metadata" (list . "events") | nindent 2 }}
data:
  bootstrap.servers: {{ join "," $kafka.brokers | quote }}
  default.topic.partitions: {{ int $kafka.partitions | quote }}
  default.topic.replication.factor: {{ max 1 $kafka.replicationFactor | quote }}
  {{- with $kafka.auth.secret }}
  auth.secret.ref.name: {{ quote . }}
  {{- end }}
---
apiVersion: eventing.knative.dev/v1
kind: Broker
metadata:
  {{- include "lakeline.metadata" (list . "events") | nindent 2 }}
  annotations:
    eventing.knative.dev/broker.class: Kafka
    kafka.eventing.knative.dev/external.topic: {{ include "lakeline.topicPrefix" . }}.events
spec:
  config:
    apiVersion: v1
    kind: ConfigMap
    name: {{ include "lakeline.name" . }}-events
    namespace: {{ quote .Release.Namespace }}
---
apiVersion: eventing.knative.dev/v1alpha1
kind: KafkaSink
metadata:
  {{- include "lakeline.metadata" (list . "undelivered") | nindent 2 }}
spec:
  topic: {{ include "lakeline.topicPrefix" . }}.undelivered
  bootstrapServers: {{ toJson $kafka.brokers }}
  contentMode: binary
  {{- with $kafka.auth.secret }}
  auth: { secret: { ref: { name: {{ quote . }} } } }
  {{- end }}
{{- end }}
