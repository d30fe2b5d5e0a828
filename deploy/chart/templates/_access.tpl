{{/* Who may call: named tokens, Knative's OIDC tokens and the gate. See docs/access.md. */}}

{{/* Not empty when Knative's senders present tokens. */}}
{{- define "lakeline.oidc" -}}
{{- if and (eq .Values.mode "knative") .Values.knative.oidc.enabled }}true{{ end -}}
{{- end }}

{{- define "lakeline.audience" -}}
lakeline/{{ .Release.Namespace }}/{{ include "lakeline.name" . }}
{{- end }}

{{/* Knative names a sender's account for the sender, of whose name it keeps at least 31 characters. */}}
{{- define "lakeline.senders" -}}
{{- range .Values.knative.oidc.subjects }}
- {{ quote . }}
{{- else }}
- system:serviceaccount:{{ .Release.Namespace }}:{{ printf "%s-" (include "lakeline.name" .) | trunc 31 }}*
{{- end }}
{{- end }}

{{/* The config file's `access`. */}}
{{- define "lakeline.access" -}}
{{- $tokens := list -}}
{{- range .Values.access.tokens -}}
{{- $tokens = append $tokens (dict "name" .name "may" .may "file" (printf "/etc/lakeline/token-%s/token" .name)) -}}
{{- end -}}
{{- $issuers := .Values.access.oidc -}}
{{- if include "lakeline.oidc" . -}}
{{- $senders := list -}}
{{- range include "lakeline.senders" . | fromYamlArray -}}
{{- $senders = append $senders (dict "subject" . "may" (keys $.Values.functions | sortAlpha)) -}}
{{- end -}}
{{- $issuers = append $issuers (dict "issuer" "kubernetes" "audience" (include "lakeline.audience" .) "senders" $senders) -}}
{{- end -}}
{{- with $tokens }}
tokens: {{ toJson . }}
{{- end }}
{{- with $issuers }}
oidc: {{ toJson . }}
{{- end }}
{{- end }}

{{/* Not empty when the keys of the cluster's own tokens are needed. Only a service account may read them. */}}
{{- define "lakeline.asksCluster" -}}
{{- range (include "lakeline.access" . | fromYaml).oidc }}{{ if eq .issuer "kubernetes" }}true{{ end }}{{ end -}}
{{- end }}

{{/* The config file's `gate`. */}}
{{- define "lakeline.gate" -}}
{{- with .Values.gate -}}
{{- $keys := list -}}
{{- if .sharedSecret.secret }}{{ $keys = append $keys (dict "secretFile" "/etc/lakeline/gate-secret/key" "encoding" .encoding) }}{{ end -}}
{{- if .publicKey.secret }}{{ $keys = append $keys (dict "pemFile" "/etc/lakeline/gate-public-key/key") }}{{ end -}}
{{- with .jwksUrl }}{{ $keys = append $keys (dict "jwksUrl" .) }}{{ end -}}
{{- if $keys }}
keys: {{ toJson $keys }}
{{- range $name, $value := pick . "cookie" "claim" "grant" "issuer" "audience" }}
{{- with $value }}
{{ $name }}: {{ quote . }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes (list VOLUME SECRET KEY FILE), and gives nothing without a Secret. A file, so that it can be rotated. */}}
{{- define "lakeline.secretVolume" -}}
{{- if index . 1 }}
- { name: {{ first . }}, secret: { secretName: {{ index . 1 | quote }}, items: [{ key: {{ index . 2 | quote }}, path: {{ last . }} }] } }
{{- end }}
{{- end }}

{{/* Takes a pod's dict. See _pod.tpl. */}}
{{- define "lakeline.accessVolumes" -}}
{{- $values := .root.Values -}}
{{- if has "callers" .needs }}
{{- range $values.access.tokens }}
{{- include "lakeline.secretVolume" (list (print "token-" .name) .secret (.key | default "token") "token") }}
{{- end }}
{{- end }}
{{- if has "gate" .needs }}
{{- with $values.gate }}
{{- include "lakeline.secretVolume" (list "gate-secret" .sharedSecret.secret .sharedSecret.key "key") }}
{{- include "lakeline.secretVolume" (list "gate-public-key" .publicKey.secret .publicKey.key "key") }}
{{- end }}
{{- end }}
{{- if and (has "broker" .needs) (include "lakeline.oidc" .root) }}
- name: broker-token
  projected:
    sources:
      - serviceAccountToken:
          audience: eventing.knative.dev/broker/{{ .root.Release.Namespace }}/{{ include "lakeline.name" .root }}-events
          expirationSeconds: 3600
          path: token
{{- end }}
{{- end }}

{{/* These two needs are files alone. */}}
{{- define "lakeline.env.callers" }}{{ end }}
{{- define "lakeline.env.gate" }}{{ end }}
