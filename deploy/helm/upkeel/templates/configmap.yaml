apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "upkeel.metadata" . | nindent 2 }}
data:
  upkeel.yaml: {{ required "Give upkeel.yaml with --set-file config=upkeel.yaml" .Values.config | toJson }}
  known_hosts: {{ .Values.knownHosts | toJson }}
  {{- range $name, $text := .Values.files }}
  {{ $name | quote }}: {{ $text | toJson }}
  {{- end }}
