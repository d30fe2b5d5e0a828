# Has no rights in Kubernetes.
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "lakeline.metadata" (list . "functions") | nindent 2 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
{{- if not (include "lakeline.asksCluster" .) }}
automountServiceAccountToken: false
{{- end }}
{{- if .Values.bootstrap.enabled }}
{{- /* A server-side apply needs both verbs. */}}
{{- $write := dict "apiGroups" (list "") "verbs" (list "create" "patch") }}
{{- $rules := list (merge (dict "resources" (list "configmaps") "resourceNames" (list (include "lakeline.statusConfigMap" .))) $write) }}
{{- if not .Values.openmetadata.existingTokenSecret }}
{{- $rules = append $rules (merge (dict "resources" (list "secrets") "resourceNames" (list (include "lakeline.catalogTokenSecret" .))) $write) }}
{{- end }}
{{ include "lakeline.account" (list . "bootstrap" $rules) }}
{{- end }}
