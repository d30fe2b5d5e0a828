{{/* Takes (list $ COMPONENT). */}}
{{- define "lakeline.toService" -}}
{ ref: { apiVersion: serving.knative.dev/v1, kind: Service, name: {{ include "lakeline.name" (first .) }}-{{ last . }} }
{{- if include "lakeline.oidc" (first .) }}, audience: {{ include "lakeline.audience" (first .) }}{{ end }} }
{{- end }}

{{- define "lakeline.toUndelivered" -}}
{ ref: { apiVersion: eventing.knative.dev/v1alpha1, kind: KafkaSink, name: {{ include "lakeline.name" . }}-undelivered } }
{{- end }}

{{/*
Takes the number of retries. Knative never caps a wait, so an exponential one would last as long again as the
outage. A linear one is about a minute after half an hour.
*/}}
{{- define "lakeline.retries" -}}
retry: {{ int . }}
backoffPolicy: linear
backoffDelay: PT1S
{{- end }}
