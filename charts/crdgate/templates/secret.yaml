{{- $tokens := .Values.certificates.tokens }}
{{- if and $tokens (eq .Values.certificates.mode "self-managed") }}
{{- fail "certificates.tokens needs certificates.mode=secret or cert-manager: self-managed pods make their own" }}
{{- end -}}
apiVersion: v1
kind: Secret
type: Opaque
metadata:
  {{- include "crdgate.metadata" (list . (empty $tokens | ternary "" "-tokens")) | nindent 2 }}
{{- /* Otherwise the pods fill it in. */}}
{{- with $tokens }}
data:
  tokens: {{ join "\n" . | b64enc }}
{{- end }}
