apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "lakeline.metadata" (list . "config") | nindent 2 }}
data:
  lakeline.yaml: |
    {{- include "lakeline.config" . | nindent 4 }}
