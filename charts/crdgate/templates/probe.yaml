{{- /* A Service can refuse connections for a moment after its pods are Ready, so only the API server can tell. */}}
{{- define "crdgate.probePod" -}}
restartPolicy: Never
serviceAccountName: {{ include "crdgate.fullname" . }}-probe
{{ include "crdgate.podSettings" . }}
containers:
  - name: probe
    {{- include "crdgate.containerSettings" . | nindent 4 }}
    args: [probe, --mode={{ .Values.mode }}, --timeout={{ .Values.probe.timeout }}]
    {{- with .Values.extraEnv }}
    env:
      {{- toYaml . | nindent 6 }}
    {{- end }}
{{- end }}

{{- define "crdgate.probeLabels" -}}
{{ include "crdgate.releaseLabels" . }}
app.kubernetes.io/component: probe
{{- /* A sidecar would keep the pod from ending. */}}
{{ merge (dict "sidecar.istio.io/inject" "false") .Values.podLabels | toYaml }}
{{- end }}

{{- if .Values.probe.enabled }}
{{- $name := printf "%s-probe" (include "crdgate.fullname" .) -}}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "crdgate.metadata" (list . "-probe") | nindent 2 }}
  annotations:
    helm.sh/hook: post-install,post-upgrade,post-rollback
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 1
  template:
    metadata:
      labels:
        {{- include "crdgate.probeLabels" . | nindent 8 }}
    spec:
      {{- include "crdgate.probePod" . | nindent 6 }}
---
apiVersion: v1
kind: Pod
metadata:
  name: {{ include "crdgate.fullname" . }}-test
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "crdgate.probeLabels" . | nindent 4 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  {{- include "crdgate.probePod" . | nindent 2 }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "crdgate.metadata" (list . "-probe") | nindent 2 }}
{{- if .Values.rbac.create }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "crdgate.clusterMetadata" (list . "-probe") | nindent 2 }}
rules:
  # For a dry run, which RBAC does not tell from a write.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [probes.probe.crdgate.dev]
    verbs: [create, patch]
---
{{ include "crdgate.binding" (list . "ClusterRole" "-probe" $name) }}
{{- end }}
{{- end }}
