crdName: backups.example.com
tests:
  onCreate:
    - name: passes
      initial:
        spec: {bucket: nightly, pasued: true}
    - name: stores <another> object
      initial:
        spec: {bucket: nightly}
      expected:
        spec: {bucket: nightly, copies: 2}
    - name: is misspelt
      initial:
        spec: {}
      expectedErorr: Required value
  onUpdate:
    - name: is refused in other words
      initial:
        spec: {bucket: nightly}
      updated:
        spec: {bucket: weekly}
      expectedError: is fixed
