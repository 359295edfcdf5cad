- id: crdgate
  name: crdgate check
  description: Finds what an API server would refuse in CustomResourceDefinitions, and what would not work.
  entry: crdgate check --allow-empty
  language: system
  files: (?i)(crd|customresourcedefinition).*\.(ya?ml|json)$
  # Helm's templates and Kustomize's patches are not whole CRDs until they are rendered.
  exclude: (^|/)(templates|patches)/
  require_serial: true
