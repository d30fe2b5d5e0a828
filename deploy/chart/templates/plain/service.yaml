{{- if eq .Values.mode "plain" }}
apiVersion: v1
kind: Service
metadata:
  {{- include "lakeline.metadata" (list . "gateway") | nindent 2 }}
spec:
  selector:
    {{- include "lakeline.selector" . | nindent 4 }}
    app.kubernetes.io/component: gateway
  ports: [{ name: http, port: 80, targetPort: http }]
{{- end }}
