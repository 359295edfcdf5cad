{{- /*
A CEL expression: two objects are equal, apart from some keys. Takes both objects and a list of those keys. It goes
through the keys that are there, so it also covers fields that Kubernetes adds later.
*/}}
{{- define "crdgate.equalApartFrom" }}
{{- $new := index . 0 }}
{{- $old := index . 1 }}
{{- $free := printf "k in ['%s']" (index . 2 | join "', '") -}}
dyn({{ $old }}).all(k, {{ $free }} || k in dyn({{ $new }})) &&
dyn({{ $new }}).all(k, {{ $free }} ||
k in dyn({{ $old }}) && dyn({{ $new }})[k] == dyn({{ $old }})[k])
{{- end }}

{{- /* RBAC cannot limit a patch to some fields. With this policy, the pods cannot point the webhook at Secrets. */}}
{{- if and (include "crdgate.hasAdmissionPolicies" .) (not .Values.certificates.tokens) -}}
{{ include "crdgate.fence" (list . "" "admissionregistration.k8s.io" "validatingwebhookconfigurations") }}
  validations:
    - expression: >-
        {{- include "crdgate.equalApartFrom" (list "object.metadata" "oldObject.metadata" (list "generation" "managedFields" "resourceVersion")) | nindent 8 }}
      message: crdgate may not change the metadata of its webhook configuration
    - expression: has(object.webhooks) && object.webhooks.map(w, w.name) == oldObject.webhooks.map(w, w.name)
      message: crdgate may not add, remove or rename a webhook
    - expression: >-
        object.webhooks.all(new, oldObject.webhooks.all(old, new.name != old.name ||
        {{- include "crdgate.equalApartFrom" (list "new" "old" (list "clientConfig")) | nindent 8 }} &&
        {{- include "crdgate.equalApartFrom" (list "new.clientConfig" "old.clientConfig" (list "caBundle" "service")) | nindent 8 }} &&
        {{- include "crdgate.equalApartFrom" (list "new.clientConfig.service" "old.clientConfig.service" (list "path")) | nindent 8 }}))
      message: crdgate may change only the caBundle and the path of a webhook
{{- end }}
