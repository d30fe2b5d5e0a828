{{- if eq .Values.mode "knative" }}
{{- $prefix := include "lakeline.topicPrefix" . }}
{{- $args := concat (list "topics" (print $prefix ".events") (print $prefix ".undelivered")) .Values.kafka.sourceTopics }}
{{- $pod := dict "root" . "component" "topics" "needs" (list "kafka") "when" "pre-install,pre-upgrade" "weight" 0 "retries" 6 "seconds" 600 }}
{{ include "lakeline.job" $pod }}
      containers:
        {{- include "lakeline.jobContainer" (list $pod (dict "name" "topics" "args" $args)) | nindent 8 }}
{{- end }}
