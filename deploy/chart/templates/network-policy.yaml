{{- if .Values.networkPolicy.enabled }}
{{- $peers := .Values.networkPolicy.extraFrom }}
{{- if eq .Values.mode "knative" }}
{{- /* A Trigger's request reaches a pod from Knative's ingress or activator, never from the dispatcher itself. */}}
{{- $names := dict "key" "kubernetes.io/metadata.name" "operator" "In" "values" .Values.networkPolicy.knativeNamespaces }}
{{- $peers = prepend $peers (dict "namespaceSelector" (dict "matchExpressions" (list $names))) }}
{{- end }}
# The gateway is left open: it asks for a token.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "lakeline.metadata" (list . "functions") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "lakeline.selector" . | nindent 6 }}
    matchExpressions:
      - { key: app.kubernetes.io/component, operator: NotIn, values: [gateway] }
  policyTypes: [Ingress]
  {{- with $peers }}
  ingress:
    - from:
        {{- toYaml . | nindent 8 }}
  {{- end }}
{{- end }}
