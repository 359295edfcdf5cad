{{- if .Values.crds }}
a: {{ .Values.a }}
