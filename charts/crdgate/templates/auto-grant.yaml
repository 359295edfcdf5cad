{{- if include "crdgate.autoGrants" . }}
{{- if not (include "crdgate.hasAdmissionPolicies" .) }}
{{- fail (printf "storedObjects.autoGrant needs Kubernetes 1.30 or later, and this is %s: name the groups in storedObjects.apiGroups instead" .Capabilities.KubeVersion.Version) }}
{{- end }}
{{- if not .Values.rbac.create }}
{{- fail "storedObjects.autoGrant needs rbac.create" }}
{{- end }}
{{- $account := include "crdgate.serviceAccount" . -}}
{{- /* The pods write its rules. They are left out, not empty, so that nothing sees drift. */ -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "crdgate.clusterMetadata" (list . "-granted") | nindent 2 }}
---
{{ include "crdgate.binding" (list . "ClusterRole" "-granted" $account) }}
---
{{- /* The pods recognise the policy's refusals by its name, which must be the role's. */}}
{{ include "crdgate.fence" (list . "-granted" "rbac.authorization.k8s.io" "clusterroles") }}
  variables:
    - name: rules
      expression: "has(object.rules) && object.rules != null ? object.rules : []"
    - name: builtInGroups
      expression: >-
        ['admissionregistration.k8s.io', 'apiextensions.k8s.io', 'apiregistration.k8s.io', 'authentication.k8s.io',
        'authorization.k8s.io', 'certificates.k8s.io', 'coordination.k8s.io', 'discovery.k8s.io', 'events.k8s.io',
        'flowcontrol.apiserver.k8s.io', 'internal.apiserver.k8s.io', 'networking.k8s.io', 'node.k8s.io',
        'rbac.authorization.k8s.io', 'resource.k8s.io', 'scheduling.k8s.io', 'storage.k8s.io', 'storagemigration.k8s.io']
  validations:
    - expression: variables.rules.all(r, r.verbs.all(v, v in ['list', 'watch']))
      message: crdgate may grant itself only the verbs list and watch
    - expression: >-
        variables.rules.all(r, !has(r.nonResourceURLs) && has(r.apiGroups) &&
        r.apiGroups.all(g, g.matches('^[-a-z0-9]+([.][-a-z0-9]+)+$')))
      message: crdgate may grant itself only API groups with a dot in their name
    - expression: variables.rules.all(r, !has(r.apiGroups) || !r.apiGroups.exists(g, g in variables.builtInGroups))
      message: crdgate may not grant itself a built-in API group
    - expression: variables.rules.all(r, has(r.resources) && r.resources.all(n, n.matches('^[-a-z0-9]+$')))
      message: crdgate may grant itself only plain resource names
    - expression: "!has(object.aggregationRule)"
      message: crdgate may not make its role aggregate others
    {{- /* A label could aggregate the role into another, and a finalizer would outlast an uninstall. */}}
    {{- range list "labels" "annotations" "finalizers" "ownerReferences" }}
    - expression: object.metadata.?{{ . }} == oldObject.metadata.?{{ . }}
      message: crdgate may not change the {{ . }} of its role
    {{- end }}
{{- end }}
