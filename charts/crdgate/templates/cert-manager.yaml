{{- if eq .Values.certificates.mode "cert-manager" }}
{{- $name := include "crdgate.fullname" . }}
{{- $issuer := .Values.certificates.certManager.issuerRef -}}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "crdgate.metadata" (list . "") | nindent 2 }}
spec:
  secretName: {{ include "crdgate.tlsSecret" . }}
  dnsNames:
    - {{ $name }}.{{ .Release.Namespace }}.svc
  usages: [digital signature, server auth]
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Always
  issuerRef:
    {{- $issuer | default (dict "name" (printf "%s-ca" $name)) | toYaml | nindent 4 }}
{{- if not $issuer }}
{{- /* A self-signed leaf would change the bundle at each renewal, with no overlap. So an authority signs it. */}}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "crdgate.metadata" (list . "-root") | nindent 2 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "crdgate.metadata" (list . "-ca") | nindent 2 }}
spec:
  secretName: {{ $name }}-ca
  isCA: true
  commonName: {{ $name }}-ca
  duration: 87600h0m0s
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Never
  issuerRef:
    name: {{ $name }}-root
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "crdgate.metadata" (list . "-ca") | nindent 2 }}
spec:
  ca:
    secretName: {{ $name }}-ca
{{- end }}
{{- end }}
