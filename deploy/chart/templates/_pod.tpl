{{/*
Pods and containers are described by a dict:
  root       The chart's context.
  component  The pod's label.
  needs      What it is given, beside the ledger. Each is a lakeline.env.NEED, and some are also a volume.
  account    The suffix of its ServiceAccount, if it calls the Kubernetes API.
  container  For a container: its name, and optionally its command, args, resources and further env (a dict).
Security settings are on the container, since Knative refuses a pod's securityContext by default.
*/}}

{{- define "lakeline.volumes" -}}
{{- $root := .root -}}
- { name: tmp, emptyDir: {} }
{{- if has "lakehouse" .needs }}
- { name: config, configMap: { name: {{ include "lakeline.name" $root }}-config } }
{{- end }}
{{- range $need, $key := dict "catalog-token" "OPENMETADATA_TOKEN" "lineage-token" "OPENMETADATA_TOKEN_LINEAGE" }}
{{- if has $need $.needs }}
- name: {{ $need }}
  secret:
    secretName: {{ include "lakeline.catalogTokenSecret" $root | quote }}
    items: [{ key: {{ $key }}, path: {{ $key }} }{{ if eq $need "lineage-token" }}, { key: {{ $key }}_FORMER, path: {{ $key }}_FORMER }{{ end }}]
    {{- /* `helm install --wait` runs the hook that writes it only once the pods are ready. */}}
    optional: true
{{- end }}
{{- end }}
{{- include "lakeline.accessVolumes" . }}
{{- with $root.Values.kafka.auth }}
{{- if and (has "kafka" $.needs) (or .ownCa .clientCertificate) }}
- { name: kafka, secret: { secretName: {{ quote .secret }} } }
{{- end }}
{{- end }}
{{- end }}

{{- define "lakeline.container" -}}
{{- $values := .root.Values -}}
name: {{ .container.name }}
image: {{ printf "%s:%s" $values.image.repository ($values.image.tag | default .root.Chart.AppVersion) | quote }}
imagePullPolicy: {{ $values.image.pullPolicy }}
{{- with .container.command }}
command: {{ toJson . }}
{{- end }}
args: {{ .container.args | default (list "serve") | toJson }}
{{- $env := list }}
{{- range prepend .needs "always" }}
{{- $env = concat $env (include (print "lakeline.env." .) $.root | fromYamlArray) }}
{{- end }}
{{- range $name, $value := .container.env }}
{{- $env = append $env (dict "name" $name "value" (toString $value)) }}
{{- end }}
{{- /* Of two variables with one name, the later counts. */}}
{{- $env = concat $env $values.extraEnv }}
{{- $last := dict }}
{{- range $index, $variable := $env }}{{ $_ := set $last $variable.name $index }}{{ end }}
env:
  {{- range $index, $variable := $env }}
  {{- if eq $index (get $last $variable.name) }}
  - {{ toJson $variable }}
  {{- end }}
  {{- end }}
resources: {{ mergeOverwrite (deepCopy $values.resources) (.container.resources | default dict) | toJson }}
securityContext:
  runAsNonRoot: true
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: { drop: [ALL] }
  seccompProfile: { type: RuntimeDefault }
volumeMounts:
  - { name: tmp, mountPath: /tmp }
  {{- range include "lakeline.volumes" . | fromYamlArray | rest }}
  - { name: {{ .name }}, mountPath: /etc/lakeline/{{ .name }}, readOnly: true }
  {{- end }}
{{- end }}

{{/* Ends with the annotations, so that a caller can add more. */}}
{{- define "lakeline.podMetadata" -}}
labels:
  {{- include "lakeline.selector" .root | nindent 2 }}
  app.kubernetes.io/component: {{ .component }}
  {{- with .root.Values.podLabels }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
annotations:
  {{- /* The config file is read once, so a change must replace the pods. */}}
  checksum/config: {{ include "lakeline.config" .root | sha256sum | quote }}
  {{- with .root.Values.podAnnotations }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}

{{/* All of a pod's spec but its containers. */}}
{{- define "lakeline.podSpec" -}}
{{- $values := .root.Values -}}
enableServiceLinks: false
{{- if .account }}
serviceAccountName: {{ include "lakeline.name" .root }}-{{ .account }}
{{- else }}
{{- if has "lakehouse" .needs }}
serviceAccountName: {{ include "lakeline.name" .root }}-functions
{{- end }}
{{- if not (and (has "callers" .needs) (include "lakeline.asksCluster" .root)) }}
automountServiceAccountToken: false
{{- end }}
{{- end }}
{{- with $values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- range $field := list "nodeSelector" "tolerations" "affinity" }}
{{- with get $values $field }}
{{ $field }}: {{ toJson . }}
{{- end }}
{{- end }}
volumes:
  {{- include "lakeline.volumes" . | nindent 2 }}
{{- end }}

{{/* The pod for `lakeline serve`. Takes (list $ COMPONENT FUNCTIONS), and gives a dict that lacks only root. */}}
{{- define "lakeline.server" -}}
{{- $values := (index . 0).Values -}}
{{- $component := index . 1 -}}
{{- $knative := eq $values.mode "knative" -}}
{{- $admin := and (eq $component "bootstrap") $values.bootstrap.enabled -}}
component: {{ $component }}
account: {{ ternary "bootstrap" "null" $admin }}
needs:
  - lakehouse
  - catalog-token
  - {{ ternary "broker" "kafka" $knative }}
  {{- if and $knative (eq $component "inbox") $values.kafka.sourceTopics }}
  - kafka
  {{- end }}
  - gateway-token
  - callers
  {{- if eq $component "gateway" }}
  - lineage-token
  - gate
  {{- end }}
  {{- if $admin }}
  - admin
  {{- end }}
container:
  name: lakeline
  resources: {{ (get $values.functions $component | default dict).resources | toJson }}
  env:
    LAKELINE_FUNCTIONS: {{ index . 2 | quote }}
    LAKELINE_FUNCTIONS_DEPLOYED: {{ include "lakeline.functions" (first .) | fromYaml | keys | sortAlpha | join "," | quote }}
    {{- if and $knative (ne $component "gateway") (not (include "lakeline.oidc" (first .))) }}
    {{- /* Triggers and pings send no token. What they may bring is signed, or only a hint. */}}
    LAKELINE_ALLOW_ANONYMOUS: deliveries
    {{- end }}
{{- end }}

{{/* Reading a large log can keep the process busy for seconds. */}}
{{- define "lakeline.livenessProbe" -}}
livenessProbe:
  httpGet: { path: /health/liveness, port: 8080 }
  periodSeconds: 10
  timeoutSeconds: 5
  failureThreshold: 6
{{- end }}
