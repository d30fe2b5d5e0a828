apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "lakeline.metadata" (list . "config") | nindent 2 }}
data:
  lakeline.yaml: |
    {{- include "lakeline.config" . | nindent 4 }}
  {{- if and (eq .Values.mode "knative") (not (include "lakeline.oidc" .)) (include "lakeline.access" . | fromYaml) }}
  {{- /* Any token would shut out the Triggers, which send none. */}}
  anonymous.yaml: |
    {{- omit (include "lakeline.config" . | fromYaml) "access" | toYaml | nindent 4 }}
  {{- end }}
