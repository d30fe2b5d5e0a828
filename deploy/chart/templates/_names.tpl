{{/* Short enough that a function's name and Knative's own suffixes fit in 63 characters. */}}
{{- define "lakeline.name" -}}
{{- $default := ternary .Release.Name (printf "%s-lakeline" .Release.Name) (contains "lakeline" .Release.Name) -}}
{{- .Values.fullnameOverride | default $default | replace "." "-" | trunc 38 | trimAll "-" -}}
{{- end }}

{{- define "lakeline.selector" -}}
app.kubernetes.io/name: lakeline
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* The name, namespace and labels of an object. Takes (list $ COMPONENT), or (list $ COMPONENT SUFFIX). */}}
{{- define "lakeline.metadata" -}}
{{- $root := first . -}}
name: {{ include "lakeline.name" $root }}-{{ last . }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "lakeline.selector" $root | nindent 2 }}
  app.kubernetes.io/component: {{ index . 1 }}
  app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ $root.Release.Service }}
{{- end }}

{{- define "lakeline.catalogTokenSecret" -}}
{{- with .Values.openmetadata -}}
{{- coalesce .existingTokenSecret .tokenSecret (printf "%s-tokens" (include "lakeline.name" $)) -}}
{{- end -}}
{{- end }}

{{- define "lakeline.gatewayTokenSecret" -}}
{{- .Values.gateway.existingTokenSecret | default (printf "%s-gateway" (include "lakeline.name" .)) -}}
{{- end }}

{{- define "lakeline.statusConfigMap" -}}
{{- .Values.bootstrap.statusConfigMap | default (printf "%s-bootstrap-status" (include "lakeline.name" .)) -}}
{{- end }}

{{- define "lakeline.gatewayUrl" -}}
http://{{ include "lakeline.name" . }}-gateway.{{ .Release.Namespace }}.svc.{{ .Values.clusterDomain }}
{{- end }}

{{- define "lakeline.topicPrefix" -}}
{{- .Values.kafka.topicPrefix | default (printf "%s.%s" .Release.Namespace (include "lakeline.name" .)) -}}
{{- end }}
