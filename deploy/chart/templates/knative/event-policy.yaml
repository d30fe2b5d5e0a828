{{- if include "lakeline.oidc" . }}
# Only this release's own accounts may publish to its Broker and its dead-letter sink.
apiVersion: eventing.knative.dev/v1alpha1
kind: EventPolicy
metadata:
  {{- include "lakeline.metadata" (list . "events") | nindent 2 }}
spec:
  to:
    - ref: { apiVersion: eventing.knative.dev/v1, kind: Broker, name: {{ include "lakeline.name" . }}-events }
    - {{ include "lakeline.toUndelivered" . }}
  from:
    {{- range list "functions" "bootstrap" }}
    - sub: system:serviceaccount:{{ $.Release.Namespace }}:{{ include "lakeline.name" $ }}-{{ . }}
    {{- end }}
    {{- range include "lakeline.senders" . | fromYamlArray }}
    - sub: {{ quote . }}
    {{- end }}
{{- end }}
