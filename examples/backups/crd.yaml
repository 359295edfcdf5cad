# The CRD that suite.yaml tests.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: backups.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Backup, plural: backups}
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [bucket]
              properties:
                bucket:
                  type: string
                  maxLength: 63
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: the bucket cannot be changed
                copies: {type: integer, default: 1, minimum: 1, maximum: 10}
                paused: {type: boolean}
            status:
              type: object
              properties:
                completed:
                  type: integer
                  x-kubernetes-validations:
                    - rule: self >= oldSelf
                      message: the count cannot go down
