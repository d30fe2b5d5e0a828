{{- /* Also after an upgrade, which may add a root or be the first run to get past bootstrap. */}}
{{- $pod := dict "root" . "component" "catch-up" "needs" (list "gateway-token") "when" "post-install,post-upgrade" "weight" 10 "retries" 12 "seconds" 600 }}
{{- $pings := list }}
{{- range include "lakeline.pings" . | fromYamlArray }}
{{- if not .poll }}{{ $pings = append $pings . }}{{ end }}
{{- end }}
{{- if $pings }}
{{- $triggers := list }}
{{- if eq .Values.mode "knative" }}
{{- range $name, $_ := include "lakeline.functions" . | fromYaml }}
{{- $triggers = append $triggers (printf "%s-%s" (include "lakeline.name" $) $name) }}
{{- end }}
{{- $_ := set $pod "account" "catch-up" }}
{{- $rule := dict "apiGroups" (list "eventing.knative.dev") "resources" (list "triggers") "resourceNames" $triggers "verbs" (list "get") }}
{{ include "lakeline.account" (list . "catch-up" (list $rule)) }}
{{- end }}
---
{{ include "lakeline.job" $pod }}
      {{- with $triggers }}
      {{- $command := list "node" "--input-type=module" "--eval" ($.Files.Get "files/await-triggers.js") }}
      initContainers:
        {{- include "lakeline.jobContainer" (list $pod (dict "name" "await-triggers" "command" $command "args" .)) | nindent 8 }}
      {{- end }}
      containers:
        {{- range $pings }}
        {{- $args := list "trigger" .function "--data" (toJson .data) }}
        {{- $env := dict "LAKELINE_URL" (include "lakeline.gatewayUrl" $) }}
        {{- include "lakeline.jobContainer" (list $pod (dict "name" .name "args" $args "env" $env)) | nindent 8 }}
        {{- end }}
{{- end }}
