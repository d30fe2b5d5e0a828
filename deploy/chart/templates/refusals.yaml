{{- $functions := include "lakeline.functions" . | fromYaml }}
{{- if not .Values.ledger.secret }}
{{- fail "Set ledger.secret to a Secret that holds a postgres:// URL: every pod must share one ledger." }}
{{- end }}
{{- if and (dig "delta" "nativeIngestion" false .Values.bootstrap) $functions.delta }}
{{- fail "bootstrap.delta.nativeIngestion would duplicate and delete the delta function's tables. Turn it off, or set functions.delta.enabled=false." }}
{{- end }}
{{- if and (dig "nessie" "nativeIngestion" false .Values.bootstrap) $functions.nessie }}
{{- fail "bootstrap.nessie.nativeIngestion would duplicate and delete the nessie function's tables. Turn it off, or set functions.nessie.enabled=false." }}
{{- end }}
{{- if regexMatch "[^/]/iceberg/+[^/]" (dig "nessie" "restUri" "" .Values.bootstrap | trimSuffix "/" | trimSuffix "/iceberg") }}
{{- fail "bootstrap.nessie.restUri must end in /iceberg, with no ref." }}
{{- end }}
{{- if not $functions.reconcile }}
{{- fail "functions.reconcile cannot be switched off: nothing else applies parked events." }}
{{- end }}
{{- if and .Values.bootstrap.enabled (not .Values.openmetadata.admin.secret) }}
{{- fail "Set openmetadata.admin.secret, or bootstrap.enabled=false." }}
{{- end }}
{{- if and (not (and .Values.bootstrap.enabled (dig "bot" "enabled" true .Values.bootstrap))) (not .Values.openmetadata.existingTokenSecret) }}
{{- fail "Without bootstrap and its bot nothing makes a token. Set openmetadata.existingTokenSecret." }}
{{- end }}
{{- with .Values.kafka.auth }}
{{- if and (or .ownCa .clientCertificate) (not .tls) }}
{{- fail "kafka.auth.ownCa and kafka.auth.clientCertificate need kafka.auth.tls." }}
{{- end }}
{{- if and (or .ownCa .clientCertificate .sasl (and .tls (eq $.Values.mode "knative"))) (not .secret) }}
{{- fail "These kafka.auth settings need kafka.auth.secret." }}
{{- end }}
{{- end }}
{{- range list "events" "undelivered" "dead-letters" }}
{{- $topic := printf "%s.%s" (include "lakeline.topicPrefix" $) . }}
{{- if has $topic $.Values.kafka.sourceTopics }}
{{- fail (printf "kafka.sourceTopics names %s, which Lakeline writes: its events would circle for ever." $topic) }}
{{- end }}
{{- end }}
{{- range $root := .Values.sweep.roots }}
{{- if and $.Values.s3.buckets (not (has (index (splitList "/" $root) 2) $.Values.s3.buckets)) }}
{{- fail (printf "sweep.roots names %s, whose bucket is not among s3.buckets." $root) }}
{{- end }}
{{- end }}
{{- if and .Values.knative.oidc.enabled (ne .Values.mode "knative") }}
{{- fail "knative.oidc.enabled needs mode=knative. For other senders, use access.oidc." }}
{{- end }}
