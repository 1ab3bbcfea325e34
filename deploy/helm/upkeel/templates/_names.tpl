{{- define "upkeel.name" -}}
{{- ternary .Release.Name (printf "%s-upkeel" .Release.Name) (contains "upkeel" .Release.Name) -}}
{{- end }}

{{- define "upkeel.selector" -}}
app.kubernetes.io/name: upkeel
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "upkeel.metadata" -}}
name: {{ include "upkeel.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "upkeel.selector" . | nindent 2 }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}
