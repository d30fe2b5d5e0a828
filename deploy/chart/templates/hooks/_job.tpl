{{/*
A hook's Job, up to its containers. Takes a pod's dict (see _pod.tpl), with:
  when, weight      The hook's events, and its place among other hooks.
  retries, seconds  How often and for how long it may try.
A Job that failed stays for a day, with its log.
*/}}
{{- define "lakeline.job" -}}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "lakeline.metadata" (list .root .component) | nindent 2 }}
  annotations:
    helm.sh/hook: {{ .when }}
    helm.sh/hook-weight: {{ quote .weight }}
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: {{ .retries }}
  activeDeadlineSeconds: {{ .seconds }}
  ttlSecondsAfterFinished: 86400
  template:
    metadata:
      {{- include "lakeline.podMetadata" . | nindent 6 }}
    spec:
      {{- include "lakeline.podSpec" . | nindent 6 }}
      restartPolicy: {{ ternary "Never" "OnFailure" (eq .retries 0) }}
{{- end }}

{{/* One entry of a Job's containers. Takes (list POD CONTAINER). */}}
{{- define "lakeline.jobContainer" -}}
- {{ include "lakeline.container" (set (first .) "container" (last .)) | indent 2 | trim }}
{{- end }}
