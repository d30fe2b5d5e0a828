{{/* A ServiceAccount that may do only what the rules say. Takes (list $ COMPONENT RULES). */}}
{{- define "lakeline.account" -}}
{{- $root := index . 0 -}}
{{- $metadata := include "lakeline.metadata" (slice . 0 2) | nindent 2 -}}
{{- $name := printf "%s-%s" (include "lakeline.name" $root) (index . 1) -}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{- $metadata }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- $metadata }}
rules:
  {{- index . 2 | toYaml | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- $metadata }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }} }
subjects:
  - { kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote $root.Release.Namespace }} }
{{- end }}
