# crdgate test examples/backups --coverage
name: Backup
crdName: backups.example.com
tests:
  onCreate:
    - name: gets one copy by default
      initial:
        spec: {bucket: nightly}
      expected:
        spec: {bucket: nightly, copies: 1}
    - name: needs a bucket
      initial:
        spec: {copies: 2}
      expectedError: "spec.bucket: Required value"
  onUpdate:
    - name: may be paused
      initial:
        spec: {bucket: nightly}
        status: {completed: 3}
      updated:
        spec: {bucket: nightly, paused: true}
    - name: keeps its bucket
      initial:
        spec: {bucket: nightly}
      updated:
        spec: {bucket: weekly}
      expectedError: the bucket cannot be changed
    - name: counts only upwards
      initial:
        spec: {bucket: nightly}
        status: {completed: 3}
      updated:
        spec: {bucket: nightly}
        status: {completed: 2}
      expectedStatusError: the count cannot go down
    # From Kubernetes 1.30, an update may keep an invalid value that it does not change.
    - name: from before the limit on copies can still be paused
      initialCRDPatches:
        - op: remove
          path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/copies/maximum
      initial:
        spec: {bucket: nightly, copies: 50}
      updated:
        spec: {bucket: nightly, copies: 50, paused: true}
