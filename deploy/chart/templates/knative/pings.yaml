{{- if eq .Values.mode "knative" }}
{{- range include "lakeline.pings" . | fromYamlArray }}
---
apiVersion: sources.knative.dev/v1
kind: PingSource
metadata:
  {{- include "lakeline.metadata" (list $ .function .name) | nindent 2 }}
spec:
  schedule: {{ quote .cron }}
  contentType: application/json
  data: {{ pick . "function" "data" | toJson | quote }}
  sink: {{ include "lakeline.toService" (list $ (.poll | default false | ternary .function "inbox")) }}
{{- end }}
{{- end }}
