{{- if .Values.bootstrap.enabled }}
{{- $env := dict "BOOTSTRAP_SOFT_FAIL" .Values.bootstrap.softFail "HELM_RELEASE_NAME" .Release.Name "HELM_RELEASE_REVISION" .Release.Revision }}
{{- /* No retries: repeating a wrong password locks the admin's account. */}}
{{- $pod := dict "root" . "component" "bootstrap-hook" "account" "bootstrap" "needs" (list "lakehouse" "admin")
  "when" "post-install,post-upgrade" "weight" 0 "retries" 0 "seconds" (add 600 .Values.bootstrap.waitSeconds) }}
{{ include "lakeline.job" $pod }}
      containers:
        {{- include "lakeline.jobContainer" (list $pod (dict "name" "bootstrap" "args" (list "bootstrap") "env" $env)) | nindent 8 }}
{{- end }}
