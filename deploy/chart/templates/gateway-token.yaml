{{- if not .Values.gateway.existingTokenSecret }}
{{- $stored := lookup "v1" "Secret" .Release.Namespace (include "lakeline.gatewayTokenSecret" .) }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "lakeline.metadata" (list . "gateway") | nindent 2 }}
  annotations:
    {{- /* Senders hold this token, so it must survive a reinstall too. */}}
    helm.sh/resource-policy: keep
type: Opaque
data:
  LAKELINE_TOKEN: {{ dig "data" "LAKELINE_TOKEN" "" $stored | default (randAlphaNum 40 | b64enc) | quote }}
{{- end }}
