{{- /* Also after an upgrade, which may add a root or be the first run to get past bootstrap. */}}
{{- $pod := dict "root" . "component" "catch-up" "needs" (list "gateway-token") "when" "post-install,post-upgrade" "weight" 10 "retries" 12 "seconds" 600 }}
{{- $pings := list }}
{{- range include "lakeline.pings" . | fromYamlArray }}
{{- if not .poll }}{{ $pings = append $pings . }}{{ end }}
{{- end }}
{{- if $pings }}
{{ include "lakeline.job" $pod }}
      containers:
        {{- range $pings }}
        {{- $args := list "trigger" .function "--data" (toJson .data) }}
        {{- $env := dict "LAKELINE_URL" (include "lakeline.gatewayUrl" $) }}
        {{- include "lakeline.jobContainer" (list $pod (dict "name" .name "args" $args "env" $env)) | nindent 8 }}
        {{- end }}
{{- end }}
